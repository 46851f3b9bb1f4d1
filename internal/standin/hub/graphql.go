package hub

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

// draftMutation matches a document that holds one of the two mutations served,
// with white space and commas reduced to single spaces between tokens.
var (
	graphQLToken  = regexp.MustCompile(`"[^"]*"|\$?\w+|[^\s,]`)
	draftMutation = regexp.MustCompile(`^mutation (?:\w+ )?(?:\( (?P<declared>[^)]*)\) )?\{ ` +
		`(?P<name>markPullRequestReadyForReview|convertPullRequestToDraft) ` +
		`\( input : (?:(?P<input>\$\w+)|\{ pullRequestId : (?P<id>\$\w+|"[^"]*") \}) \) (?P<selection>\{ .+ \}) \}$`)
)

// serveGraphQL answers as GitHub does: past authentication, a failure is a 200 with "errors".
func (h *Hub) serveGraphQL(w http.ResponseWriter, r *http.Request) {
	defer h.change()()
	who, err := h.authenticate(r)
	if err != nil || who.account == nil || who.isJWT {
		writeError(w, errBadCredentials)
		return
	}
	var ask struct {
		Query     string         `json:"query"`
		Variables map[string]any `json:"variables"`
	}
	if r.Method != http.MethodPost || json.NewDecoder(r.Body).Decode(&ask) != nil {
		writeError(w, refuse(http.StatusBadRequest, "Problems parsing JSON"))
		return
	}
	m, err := parseMutation(ask.Query, ask.Variables)
	if err != nil {
		writeJSON(w, http.StatusOK, encode(object{"errors": []object{{"message": err.Error()}}}))
		return
	}
	result, err := h.mutate(who, m)
	reply := object{"data": object{m.name: result}}
	if err != nil {
		refusal := asRefusal(err)
		kind := map[int]string{http.StatusForbidden: "FORBIDDEN", http.StatusNotFound: "NOT_FOUND"}[refusal.status]
		reply["errors"] = []object{{"type": cmp.Or(kind, "UNPROCESSABLE"), "path": []string{m.name}, "message": refusal.message}}
	}
	writeJSON(w, http.StatusOK, encode(reply))
}

type mutation struct {
	name      string
	pullID    string
	selection []string // tokens, from the opening brace
}

func parseMutation(query string, variables map[string]any) (mutation, error) {
	match := draftMutation.FindStringSubmatch(strings.Join(graphQLToken.FindAllString(query, -1), " "))
	if match == nil {
		return mutation{}, errors.New("the GitHub stand-in serves one markPullRequestReadyForReview or convertPullRequestToDraft a request, and nothing else")
	}
	part := func(name string) string { return match[draftMutation.SubexpIndex(name)] }
	m := mutation{name: part("name"), pullID: strings.Trim(part("id"), `"`), selection: strings.Fields(part("selection"))}

	var declaration string
	if name, ok := strings.CutPrefix(part("id"), "$"); ok {
		declaration = "$" + name + " : ID ! "
		m.pullID, _ = variables[name].(string)
	} else if name, ok := strings.CutPrefix(part("input"), "$"); ok {
		declaration = "$" + name + " : " + strings.ToUpper(m.name[:1]) + m.name[1:] + "Input ! "
		input, _ := variables[name].(map[string]any)
		m.pullID, _ = input["pullRequestId"].(string)
	}
	if part("declared") != declaration {
		return m, fmt.Errorf("the mutation must declare %q, and declares %q", declaration, part("declared"))
	}
	_, rest, err := project(mutationResult(&issue{pull: &pull{}}), m.selection)
	if err == nil && len(rest) > 0 {
		err = errors.New("the mutation has text after its selection")
	}
	return m, err
}

func mutationResult(i *issue) object {
	return object{"clientMutationId": nil, "pullRequest": object{
		"id": nodeID("PR", i.pull.id), "number": i.number, "isDraft": i.pull.draft,
	}}
}

// project keeps the fields that a selection in braces names, and returns the tokens after it.
func project(value object, tokens []string) (kept object, rest []string, err error) {
	kept, rest = object{}, tokens[1:]
	for len(rest) > 1 && rest[0] != "}" {
		name := rest[0]
		field, exists := value[name]
		inner, isObject := field.(object)
		if rest = rest[1:]; !exists || isObject != (rest[0] == "{") {
			return nil, nil, fmt.Errorf("the GitHub stand-in cannot select the field %q like this", name)
		}
		if isObject {
			if field, rest, err = project(inner, rest); err != nil {
				return nil, nil, err
			}
		}
		kept[name] = field
	}
	if len(kept) == 0 || len(rest) == 0 || rest[0] != "}" {
		return nil, nil, errors.New("a selection is empty or not closed")
	}
	return kept, rest[1:], nil
}

func (h *Hub) mutate(who *caller, m mutation) (object, error) {
	for _, r := range h.repos {
		i := find(r.issues, func(i *issue) bool { return i.pull != nil && nodeID("PR", i.pull.id) == m.pullID })
		if i == nil || !who.sees(r) {
			continue
		}
		// An App needs to write contents as well, though these mutations change none.
		if err := cmp.Or(who.mayEdit(r, scopePulls, Write, i.author), who.mayWrite(r, scopeContents, Read)); err != nil {
			return nil, err
		}
		if err := i.setDraft(who.account, m.name == "convertPullRequestToDraft"); err != nil {
			return nil, err
		}
		result, _, err := project(mutationResult(i), m.selection)
		return result, err
	}
	return nil, refuse(http.StatusNotFound, "Could not resolve to a node with the global id of '%s'", m.pullID)
}
