package bank

import "golang.org/x/crypto/bcrypt"

// The tests check hundreds of PINs.
func init() { pinCost = bcrypt.MinCost }
