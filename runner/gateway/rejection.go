package gateway

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"
)

// rejection is an error in the provider's own words.
type rejection struct {
	status int // zero when it came as an event in the stream
	header http.Header
	body   string
}

func (r *rejection) Error() string {
	if r.status == 0 {
		return fmt.Sprintf("error in the stream: %q", r.body)
	}
	return fmt.Sprintf("HTTP %d: %q", r.status, r.body)
}

// OpenAI can report a rate limit inside a stream, where it has only words to say these in.
var (
	waitWords = regexp.MustCompile(`try again in ((?:[\d.]+(?:h|ms|m|s))+)`)
	rateWords = regexp.MustCompile(`Request too large for .* on tokens per min.*?Limit (\d{1,12})`)
)

// wait is how long the provider asks to be left alone, or zero.
func (r *rejection) wait() time.Duration {
	after := r.header.Get("Retry-After")
	if at, err := http.ParseTime(after); err == nil {
		return time.Until(at)
	}
	for _, text := range []string{r.header.Get("Retry-After-Ms") + "ms", after + "s", r.captured(waitWords)} {
		if asked, err := time.ParseDuration(text); err == nil {
			return asked
		}
	}
	return 0
}

// tokensAMinute is the account's rate limit if this one request is over it, which no wait would mend. Else it is zero.
func (r *rejection) tokensAMinute() int64 {
	limit, _ := strconv.ParseInt(r.captured(rateWords), 10, 64)
	return limit
}

func (r *rejection) captured(words *regexp.Regexp) string {
	if found := words.FindStringSubmatch(r.body); found != nil {
		return found[1]
	}
	return ""
}
