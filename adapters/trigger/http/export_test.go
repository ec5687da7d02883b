package httptrigger

import "time"

// Routes returns each route's method and path.
func Routes() (names []string) {
	for _, r := range routes() {
		names = append(names, r.method+" "+r.path)
	}
	return names
}

// AgeTokens makes the tokens seem to have been read d earlier.
func (h *Handler) AgeTokens(d time.Duration) {
	set := *h.tokens.current.Load()
	set.read = set.read.Add(-d)
	h.tokens.current.Store(&set)
}
