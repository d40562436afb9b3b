package httpapi

import "net/http"

func bundle() http.Handler { return http.NotFoundHandler() }
