package gateway

import (
	"regexp"

	"github.com/fencepost/fencepost/internal/config"
)

const million = 1e6

// rates are in US dollars for a million tokens.
type rates struct{ input, output, cacheRead, cacheWrite float64 }

// surcharge multiplies the rates of a whole call whose prompt is long.
type surcharge struct {
	above         int64 // tokens; zero for none
	input, output float64
}

type price struct {
	rates
	long surcharge
}

// at returns the rates for a prompt of that many tokens.
func (p price) at(prompt int64) rates {
	if p.long.above == 0 || prompt <= p.long.above {
		return p.rates
	}
	in := p.long.input
	return rates{p.input * in, p.output * p.long.output, p.cacheRead * in, p.cacheWrite * in}
}

func (p price) cost(u usage) float64 {
	r := p.at(u.prompt())
	return (float64(u.input)*r.input + float64(u.output)*r.output +
		float64(u.cacheRead)*r.cacheRead + float64(u.cacheWrite)*r.cacheWrite) / million
}

// listing is what the built-in table knows of a model.
type listing struct {
	rates rates
	long  surcharge
	// responsesOnly marks OpenAI's models that refuse tools over Chat Completions while they reason.
	responsesOnly bool
}

var openAILong = surcharge{above: 272_000, input: 2, output: 1.5}

// listings holds list prices; docs/holders.md gives their sources and date.
// Every model here takes listedContext tokens and can write listedOutput.
var listings = map[string]map[string]listing{
	providerAnthropic: {
		"claude-fable-5-2":  {rates: rates{8, 40, 0.2, 10}},
		"claude-fable-5-1":  {rates: rates{10, 50, 0.25, 12.5}},
		"claude-fable-5":    {rates: rates{10, 50, 1, 12.5}},
		"claude-opus-5-6":   {rates: rates{4, 20, 0.2, 5}},
		"claude-opus-5-5":   {rates: rates{4, 20, 0.2, 5}},
		"claude-opus-5":     {rates: rates{5, 25, 0.5, 6.25}},
		"claude-opus-4-8":   {rates: rates{5, 25, 0.5, 6.25}},
		"claude-opus-4-7":   {rates: rates{5, 25, 0.5, 6.25}},
		"claude-opus-4-6":   {rates: rates{5, 25, 0.5, 6.25}},
		"claude-sonnet-5-6": {rates: rates{2, 10, 0.1, 2.5}},
		"claude-sonnet-5-5": {rates: rates{2, 10, 0.2, 2.5}},
		"claude-sonnet-5":   {rates: rates{2, 10, 0.2, 2.5}},
		"claude-sonnet-4-6": {rates: rates{3, 15, 0.3, 3.75}},
		"claude-haiku-5-5":  {rates: rates{0.1, 0.5, 0.01, 0.125}, long: surcharge{above: 100_000, input: 5, output: 5}},
		"claude-haiku-4-5":  {rates: rates{1, 5, 0.1, 1.25}},
	},
	providerOpenAI: {
		"gpt-6.3-astra": {rates{8, 40, 0.4, 10}, openAILong, true},
		"gpt-6.2-astra": {rates{8, 40, 0.4, 10}, openAILong, true},
		"gpt-6.2-sol":   {rates{2, 10, 0.1, 2.5}, openAILong, true},
		"gpt-6.1-sol":   {rates{2, 10, 0.1, 2.5}, openAILong, true},
		"gpt-6.1-terra": {rates{1, 5, 0.05, 1.25}, openAILong, true},
		"gpt-6-astra":   {rates{10, 50, 1, 12.5}, openAILong, true},
		"gpt-6-sol":     {rates{2, 10, 0.2, 2.5}, openAILong, true},
		"gpt-6-luna":    {rates{0.1, 0.5, 0.01, 0.125}, openAILong, true},
		"gpt-5.6-sol":   {rates{5, 30, 0.5, 6.25}, openAILong, true},
		"gpt-5.6-terra": {rates{2, 12, 0.2, 2.5}, openAILong, true},
		"gpt-5.6-luna":  {rates{0.2, 1.2, 0.02, 0.25}, openAILong, true},
		"gpt-5.5":       {rates: rates{5, 30, 0.5, 5}, long: openAILong},
		"gpt-5.4":       {rates: rates{2.5, 15, 0.25, 2.5}, long: openAILong},
		"gpt-5.4-mini":  {rates: rates{0.75, 4.5, 0.075, 0.75}},
		"gpt-5.2":       {rates: rates{1.75, 14, 0.175, 1.75}},
	},
}

var snapshotDate = regexp.MustCompile(`-(20\d{6}|20\d\d-\d\d-\d\d)$`)

// lookUp finds a model by its exact name or that of a dated snapshot. A shared
// prefix is not enough: a "-pro" model can cost twelve times its namesake.
func lookUp(provider, model string) (listing, bool) {
	l, ok := listings[provider][snapshotDate.ReplaceAllString(model, "")]
	return l, ok
}

// cacheWriteMarkup is what both providers ask for a cache write, over plain input.
const cacheWriteMarkup = 1.25

// statedPrice reads a holder's own price. Cache rates that it leaves out err on the dear side.
func statedPrice(stated config.Price) price {
	r := rates{stated.Input, stated.Output, stated.Input, stated.Input * cacheWriteMarkup}
	if stated.CacheRead != nil {
		r.cacheRead = *stated.CacheRead
	}
	if stated.CacheWrite != nil {
		r.cacheWrite = *stated.CacheWrite
	}
	return price{rates: r}
}
