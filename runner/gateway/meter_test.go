package gateway_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/runner/gateway"
)

// exhaust talks until the budget is spent, answering each call with result.
func exhaust(t *testing.T, c *gateway.Conversation, result string) {
	for range 1000 {
		reply, err := c.Next(t.Context())
		if errors.Is(err, gateway.ErrBudgetSpent) {
			return
		}
		if err != nil && !errors.Is(err, gateway.ErrReplyTooLong) {
			t.Error(err)
			return
		}
		for _, call := range reply.Calls {
			c.Answer(call, result, false)
		}
	}
	t.Error("the budget never ran out")
}

func TestTheBoundHoldsAgainstLongRepliesAndBrokenStreams(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol model.Protocol) {
		random := rand.New(rand.NewPCG(1, 2))
		for range 8 {
			limit, seed := random.Float64()*2, random.Uint64()
			steps := rand.New(rand.NewPCG(seed, 0))
			server := serve(t, model.Script{Plays: []model.Play{{Respond: func(r model.Request) model.Step {
				if steps.IntN(6) == 0 {
					return model.Step{Text: longText, Break: model.Cut}
				}
				// Every token is a byte, none was cached, and the reply may want more than it is allowed.
				usage := model.Usage{Output: steps.Int64N(2 * r.MaxTokens)}
				for _, m := range r.Messages {
					usage.CacheWrite += int64(len(m.String()))
				}
				return model.Step{Calls: []model.Call{readCall}, Usage: &usage}
			}}}})
			meter := gateway.NewMeter(limit)
			m := open(t, server.Holder(protocol), meter)
			exhaust(t, converse(m), strings.Repeat("語", 2000))
			if cost := meter.Spend().Cost; cost > limit {
				t.Errorf("spent $%v of $%v", cost, limit)
			}
		}
	})
}

func TestConversationsThatShareAMeterShareItsBound(t *testing.T) {
	server := serve(t, steps(model.Step{Text: "On and on.", Usage: &model.Usage{Input: 100, Output: 1_000_000}}))
	meter := gateway.NewMeter(1)
	var group sync.WaitGroup
	for range 8 {
		c := converse(open(t, server.Holder(model.Chat), meter))
		group.Go(func() { exhaust(t, c, "") })
	}
	group.Wait()
	if cost := billed(server); cost > 1 || cost < 0.9 {
		t.Errorf("billed $%v of $1", cost)
	}
}

func TestMostOfABudgetCanBeUsed(t *testing.T) {
	server := serve(t, steps(model.Step{Thinking: strings.Repeat(longText, 5), Calls: []model.Call{readCall}}))
	meter := gateway.NewMeter(5)
	exhaust(t, converse(open(t, server.Holder(model.Messages), meter)), strings.Repeat(longText, 3))
	cost := meter.Spend().Cost
	t.Logf("used $%.2f of $5 in %d calls", cost, len(server.Requests()))
	if cost < 4 || cost > 5 {
		t.Error("want $4 to $5")
	}
}

func TestNoCallIsMadeThatCannotBePaidFor(t *testing.T) {
	server := serve(t, steps(model.Step{Text: "Fine."}))
	holder := server.Holder(model.Chat)
	if _, err := converse(open(t, holder, gateway.NewMeter(0.001))).Next(t.Context()); !errors.Is(err, gateway.ErrBudgetSpent) || len(server.Requests()) > 0 {
		t.Errorf("got %v after %d requests", err, len(server.Requests()))
	}
	holder.Price = &config.Price{}
	if reply := next(t, converse(open(t, holder, gateway.NewMeter(0)))); reply.Text != "Fine." {
		t.Errorf("a free model with no budget said %+v", reply)
	}
}

func TestAServerThatSendsNoUsageIsChargedGenerously(t *testing.T) {
	server := serve(t, steps(model.Step{Text: longText, NoUsage: true}))
	meter := gateway.NewMeter(5)
	c := converse(open(t, server.Holder(model.Chat), meter))
	for range 3 {
		c.Say(strings.Repeat(longText, 10))
		next(t, c)
	}
	if got := meter.Spend().Cost; got < billed(server) || got > 5*billed(server) {
		t.Errorf("charged $%v, billed $%v", got, billed(server))
	}
}

func TestPrices(t *testing.T) {
	small := model.Usage{Input: 1000, CacheRead: 20_000, CacheWrite: 3000, Output: 400}
	for _, c := range []struct {
		protocol model.Protocol
		name     string
		price    *config.Price
		usage    model.Usage
		want     float64
	}{
		{model.Messages, "claude-opus-5", nil, small, 0.005 + 0.01 + 0.01875 + 0.01},
		{model.Messages, "claude-haiku-4-5-20251001", nil, small, 0.001 + 0.002 + 0.00375 + 0.002},
		{model.Messages, "claude-haiku-5-5", nil, model.Usage{Input: 100_000, Output: 1000}, 0.01 + 0.0005},
		{model.Messages, "claude-haiku-5-5", nil, model.Usage{Input: 100_000, CacheRead: 20_000, Output: 1000}, 0.05 + 0.001 + 0.0025},
		{model.Responses, "gpt-6-sol", nil, small, 0.002 + 0.004 + 0.0075 + 0.004},
		{model.Chat, "gpt-5.4-2026-03-05", nil, model.Usage{Input: 300_000, Output: 1000}, 1.5 + 0.0225},
		{model.Messages, "claude-opus-5", &config.Price{Input: 1, Output: 2}, small, 0.001 + 0.02 + 0.00375 + 0.0008},
	} {
		holder := serve(t, steps(model.Step{Text: "Fine.", Usage: &c.usage})).Holder(c.protocol)
		holder.Model, holder.Price = c.name, c.price
		meter := gateway.NewMeter(5)
		next(t, converse(open(t, holder, meter)))
		if got := meter.Spend(); !near(got.Cost, c.want) || got.InputTokens != c.usage.Input+c.usage.CacheRead+c.usage.CacheWrite {
			t.Errorf("%s with %+v: %+v, want $%v", c.name, c.usage, got, c.want)
		}
	}
}
