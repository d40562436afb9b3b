package httpapi

func (s *Server) bulkRoutes(group) {}
