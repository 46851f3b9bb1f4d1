package yamlfile

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/fencepost/fencepost/internal/fault"
)

const (
	noComma = "Write decimals with a point and thousands with no mark, as in `2.50` and `1000`."
	decimal = `(\d+(\.\d+)?|\.\d+)`
)

var (
	bareNumber    = regexp.MustCompile(`^` + decimal + `$`)
	wholeNumber   = regexp.MustCompile(`^\d+(_\d{3})*$`)
	commaInNumber = regexp.MustCompile(`\d,\d`)
	withUnits     = regexp.MustCompile(`^(` + decimal + ` ?[a-z]+ ?)+$`)
)

func whole[T int | int64](n *Node) (T, error) {
	text := strings.TrimSpace(n.text)
	value, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64)
	if !wholeNumber.MatchString(text) || err != nil || int64(T(value)) != value {
		return 0, n.notA("a whole number", "Write it in digits alone, as in `10`.")
	}
	return T(value), nil
}

func (n *Node) dollars() (float64, error) {
	text := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(n.text), "$"))
	value, err := strconv.ParseFloat(text, 64)
	if !bareNumber.MatchString(text) || err != nil {
		return 0, n.notA("an amount of US dollars", "Write it as in `$2.50` or `2.5`.")
	}
	return value, nil
}

func (n *Node) duration() (time.Duration, error) {
	text := strings.ToLower(strings.TrimSpace(n.text))
	value, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	if text != "0" && (!withUnits.MatchString(text) || err != nil) {
		return 0, n.notMeasured("a length of time", "Write it as in `90s`, `20m` or `1h30m`.")
	}
	return value, nil
}

func (n *Node) size() (Size, error) {
	text := strings.ToLower(strings.TrimSpace(n.text))
	value, err := humanize.ParseBytes(text)
	if text != "0" && (!withUnits.MatchString(text) || err != nil) || value > math.MaxInt64 {
		return 0, n.notMeasured("a size", "Write it as in `512MiB` or `8GiB`.")
	}
	return Size(value), nil
}

func (n *Node) notMeasured(what, next string) *fault.Fault {
	if bareNumber.MatchString(strings.TrimSpace(n.text)) {
		return n.Fault("has no unit.").Then("%s", next)
	}
	return n.notA(what, next)
}

func (n *Node) notA(what, next string) *fault.Fault {
	switch {
	case commaInNumber.MatchString(n.text):
		return n.Fault("has a comma in its number.").Then(noComma)
	case strings.HasPrefix(strings.TrimLeft(n.text, "$ "), "-"):
		return n.Fault("is negative.").Then("%s", next)
	default:
		return n.Fault("is not %s.", what).Then("%s", next)
	}
}
