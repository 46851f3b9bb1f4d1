package templates

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

func number(n int) string { return humanize.Comma(int64(n)) }

// count gives a number with its noun: "1 test", "2 tests".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return number(n) + " " + noun + "s"
}

func dollars(amount float64) string {
	if amount > 0 && amount < 0.005 {
		return "under $0.01"
	}
	return fmt.Sprintf("$%.2f", amount)
}

// duration writes a time as the configuration does: 45s, 20m, 1h30m.
func duration(d time.Duration) string {
	text := d.Round(time.Second).String()
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(text)
}
