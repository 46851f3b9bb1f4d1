package hubtest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

const jsonType = "application/json"

func (g *github) checkExchange(x hub.Exchange) error {
	to, err := g.rest.findRoute(x.Request)
	if err != nil {
		return err
	}
	if err := checkRequest(to, x.Request, x.RequestBody); err != nil {
		return fmt.Errorf("request: %w", err)
	}
	if x.Injected { // the test chose this reply
		return nil
	}
	// Most replies are sent many times, and checking one is slow.
	reply := fmt.Sprint(to.name, x.Status, x.Header.Get("Content-Type"), sha256.Sum256(x.Body))
	if _, sound := g.soundReplies.Load(reply); sound {
		return nil
	}
	if err := g.checkReply(to, x); err != nil {
		return fmt.Errorf("reply %d: %w", x.Status, err)
	}
	g.soundReplies.Store(reply, true)
	return nil
}

func checkRequest(to route, r *http.Request, body []byte) error {
	for name := range r.URL.Query() {
		if to.operation.Parameters.GetByInAndName("query", name) == nil {
			return fmt.Errorf("%s has no query parameter %q", to.name, name)
		}
	}
	if err := checkParameters(to, r); err != nil {
		return err
	}
	described := to.operation.RequestBody
	switch body = describedForm(to.name, bytes.TrimSpace(body)); {
	case len(body) == 0 && (described == nil || !described.Value.Required):
		return nil
	case described == nil:
		return fmt.Errorf("%s takes no body", to.name)
	}
	// GitHub reads a request's body as JSON whatever its Content-Type says.
	return checkJSON(described.Value.Content, body, openapi3.VisitAsRequest(), openapi3.DisableSchemaErrorDetails())
}

func checkParameters(to route, r *http.Request) error {
	input := &openapi3filter.RequestValidationInput{
		Request: r, PathParams: to.parameters, Route: &routers.Route{Operation: to.operation},
		Options: &openapi3filter.Options{SkipSettingDefaults: true},
	}
	for _, parameter := range to.operation.Parameters {
		if err := openapi3filter.ValidateParameter(context.Background(), input, parameter.Value); err != nil {
			return err
		}
	}
	return nil
}

func (g *github) checkReply(to route, x hub.Exchange) error {
	described := to.operation.Responses.Status(x.Status)
	if described == nil || x.Status >= http.StatusBadRequest && described.Value.Content == nil {
		// What any route may answer is listed on only some of them.
		if to.name = commonReplies[x.Status]; to.name == "" {
			return errors.New("GitHub does not answer with this status")
		}
		lender, err := g.rest.operation(to.name)
		if err != nil {
			return err
		}
		described = lender.Responses.Status(x.Status)
	}
	if described.Value.Content == nil {
		if len(x.Body) > 0 {
			return errors.New("it should have no body")
		}
		return nil
	}
	if mediaType, _, _ := mime.ParseMediaType(x.Header.Get("Content-Type")); mediaType != jsonType {
		return fmt.Errorf("its Content-Type is %q", mediaType)
	}
	return checkJSON(described.Value.Content, x.Body, openapi3.VisitAsResponse(), openapi3.DisableSchemaErrorDetails())
}

func (g *github) checkDelivery(d hub.Delivery) error {
	name := "POST " + strings.ReplaceAll(strings.TrimSuffix(d.Event+"_"+d.Action, "_"), "_", "-")
	operation, err := g.webhooks.operation(name)
	if err != nil {
		return err
	}
	if err := checkParameters(route{operation: operation}, &http.Request{Header: d.Header}); err != nil {
		return err
	}
	// The webhooks are described in OpenAPI 3.1, whose schemas are JSON Schema 2020-12.
	return checkJSON(operation.RequestBody.Value.Content, d.Payload,
		openapi3.EnableJSONSchema2020(), openapi3.WithJSONSchema2020Cache(&g.compiled))
}

func checkJSON(content openapi3.Content, body []byte, options ...openapi3.SchemaValidationOption) error {
	media := content.Get(jsonType)
	if media == nil {
		return errors.New("it is not described as JSON")
	}
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		return err
	}
	if err := media.Schema.Value.VisitJSON(value, options...); err != nil {
		return err
	}
	return checkNames(value, openapi3.SchemaRefs{media.Schema}, "")
}
