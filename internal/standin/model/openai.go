package model

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
)

// openAI is what OpenAI's two protocols share.
type openAI struct{}

// function is a tool's definition, or a call to it.
type function struct {
	Type, Name, Description, Arguments string
	Parameters                         object
	Tools                              []function // of a namespace
}

func (openAI) key(h http.Header) string { return strings.TrimPrefix(h.Get("Authorization"), "Bearer ") }

// addTools names a tool in a namespace "namespace.tool".
func (o openAI) addTools(r *Request, prefix string, tools ...function) error {
	for _, f := range tools {
		switch {
		case f.Type == "namespace":
			if err := o.addTools(r, strings.TrimPrefix(f.Name+".", "functions."), f.Tools...); err != nil {
				return err
			}
			continue
		case f.Type == "custom":
			r.freeform = append(r.freeform, prefix+f.Name)
		case cmp.Or(f.Type, "function") != "function":
			f.Name = f.Type
		case f.Name == "" || f.Parameters["type"] != "object":
			return fmt.Errorf("invalid schema for function %q", f.Name)
		}
		r.Tools = append(r.Tools, prefix+f.Name)
		r.extend(f, false)
	}
	return nil
}

func (openAI) failure(f failure) (int, any) {
	kind := "invalid_request_error"
	var code any
	switch {
	case f.window > 0:
		code = "context_length_exceeded"
		f.reason = fmt.Sprintf("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", f.window, f.tokens)
	case f.reason == errOldLimit.Error():
		code = "unsupported_parameter"
	case f.status == http.StatusUnauthorized:
		code = "invalid_api_key"
	case f.status == http.StatusNotFound:
		code = "model_not_found"
	case f.status == http.StatusPaymentRequired:
		f.status, kind, code, f.reason = http.StatusTooManyRequests, "insufficient_quota", "insufficient_quota", "You exceeded your current quota."
	case f.status == http.StatusTooManyRequests:
		kind, code = "tokens", "rate_limit_exceeded"
	case f.status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	return f.status, object{"error": object{"message": f.reason, "type": kind, "param": nil, "code": code}}
}

func cacheDetails(u Usage) object {
	return object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite}
}
