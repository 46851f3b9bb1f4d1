package fence

// Exhibit is a test that the host saw fail, as a person needs it to settle a conflict.
type Exhibit struct {
	Failure
	Path string `json:"path,omitempty"` // of the file that holds it, if that is known
	Line int    `json:"line,omitempty"` // where Text starts
	Text string `json:"text,omitempty"` // its source; bounded
}
