// Package gateway is the host's only way to a model. It holds the key, speaks
// each provider's protocol behind one kind of conversation, retries what can
// be retried, and reserves the cost of each call before making it. A
// program in a sandbox gets the same through a Proxy.
package gateway

import (
	"cmp"
	"os"
	"strings"
	"sync/atomic"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
)

const (
	providerAnthropic = "anthropic"
	providerOpenAI    = "openai"
)

// Sizes, in tokens.
const (
	// listedContext is less than most listed models take: every call pays for
	// the whole conversation, so a longer one is better compacted.
	listedContext   = 200_000
	listedOutput    = 32_000
	hostedContext   = 128_000 // for a provider's own model that the table lacks, such as a new one
	unlistedContext = 32_768
	unlistedOutput  = 16_000
	leastContext    = 8192
)

// Model is a holder's model, metered for one job.
type Model struct {
	name        string
	provider    string
	address     string // of the API, with its version
	hosted      bool   // at the provider's own address
	key         string
	workspace   string // at Anthropic, for a key that has several
	protocol    protocol
	price       price
	atListPrice bool // the price is the table's, which is for the provider's standard tier
	context     int64
	maxOutput   int64
	maxImages   int
	meter       *Meter
	progress    func(string)
	patience    patience
	chatLimit   chatLimit
	prompts     counted     // of the proxy's calls
	reached     atomic.Bool // a request has got through to the server
}

// Open checks a holder's settings and makes no network call. Its errors are
// faults. progress, if set, is told of each retry.
func Open(holder config.Holder, meter *Meter, progress func(string)) (*Model, error) {
	if _, ok := listings[holder.Provider]; !ok {
		return nil, fault.New("The holder's provider %q is not known.", holder.Provider).
			Then("In the operator's configuration, set `provider` to `anthropic` or `openai`; a compatible server also takes a `base_url`.")
	}
	if holder.ContextTokens != 0 && holder.ContextTokens < leastContext {
		return nil, fault.New("The holder's `context_tokens` is %d, too few to work in.", holder.ContextTokens).
			Then("In the operator's configuration, set it to %d or more, or leave it out.", leastContext)
	}
	m := &Model{
		name: holder.Model, provider: holder.Provider, address: address(holder), hosted: holder.BaseURL == "",
		workspace: holder.WorkspaceID, meter: meter, progress: progress, patience: defaultPatience,
	}

	listed, known := lookUp(holder.Provider, holder.Model)
	switch {
	case holder.Price != nil:
		m.price = statedPrice(*holder.Price)
	case known:
		m.price, m.atListPrice = price{listed.rates, listed.long}, true
	default:
		return nil, fault.New("The price of the model %q is not known, so the cost bound could not be held.", holder.Model).
			Then("Check the name, or add `price: { input: 3, output: 15 }` to the holder in the operator's configuration, " +
				"with the model's own US dollars for a million tokens.")
	}
	var err error
	if m.key, err = readKey(holder); err != nil {
		return nil, err
	}

	switch {
	case known:
		m.context, m.maxOutput, m.maxImages = listedContext, listedOutput, mostImages
	case m.hosted:
		m.context, m.maxOutput, m.maxImages = hostedContext, unlistedOutput, mostImages
	default:
		m.context, m.maxOutput = unlistedContext, unlistedOutput
	}
	m.maxImages = min(*cmp.Or(holder.MaxImages, &m.maxImages), mostImages)
	m.context = cmp.Or(holder.ContextTokens, m.context)
	m.maxOutput = min(m.maxOutput, m.context/4)

	switch {
	case holder.Provider == providerAnthropic:
		m.protocol = newMessages(m.address, m.key, m.workspace)
	case m.hosted || listed.responsesOnly:
		m.protocol = newResponses(m.address, m.key, known)
	default:
		m.protocol = newChat(m.address, m.key, &m.chatLimit)
	}
	return m, nil
}

// narrow lowers the context, and the reply's limit with it. It reports whether there was room to.
func (m *Model) narrow(tokens int64) bool {
	before := m.context
	m.context = max(leastContext, min(m.context, tokens))
	m.maxOutput = min(m.maxOutput, m.context/4)
	return m.context < before
}

// address takes a base URL as its provider's SDK would: Anthropic's adds the version, and OpenAI's expects it there.
func address(holder config.Holder) string {
	base := strings.TrimRight(holder.BaseURL, "/")
	if holder.Provider == providerAnthropic {
		return strings.TrimSuffix(cmp.Or(base, "https://api.anthropic.com"), "/v1") + "/v1"
	}
	return cmp.Or(base, "https://api.openai.com/v1")
}

// readKey returns the holder's key. A server of the operator's own choosing
// gets one only when the holder names it.
func readKey(holder config.Holder) (string, error) {
	variable := holder.APIKeyEnv
	if variable == "" {
		if holder.BaseURL != "" {
			return "", nil
		}
		variable = strings.ToUpper(holder.Provider) + "_API_KEY"
	}
	if key := strings.TrimSpace(os.Getenv(variable)); key != "" {
		return key, nil
	}
	return "", fault.New("The model's key is missing: the environment variable %s is empty or not set.", variable).
		Then("Set it where Fencepost runs, or name another in the holder's `api_key_env`.")
}

// Name is the model's, as its provider's API has it.
func (m *Model) Name() string { return m.name }

// ContextTokens is how many tokens a conversation with the model may hold.
func (m *Model) ContextTokens() int64 { return m.context }
