package hub

import (
	"net/http"
	"strings"
)

func (h *Hub) routes() *http.ServeMux {
	const repo = "/repos/{owner}/{repo}"
	mux := http.NewServeMux()
	for pattern, answer := range map[string]endpoint{
		"/": func(*call) (any, error) { return nil, errNotFound },

		"GET /app":                                   getApp,
		"GET /app/installations":                     listInstallations,
		"GET /app/installations/{id}":                getInstallation,
		"POST /app/installations/{id}/access_tokens": createToken,
		"DELETE /app/installations/{id}":             changeInstallation,
		"PUT /app/installations/{id}/suspended":      changeInstallation,
		"DELETE /app/installations/{id}/suspended":   changeInstallation,
		"GET /app/hook/config":                       getHookConfig,
		"PATCH /app/hook/config":                     updateHookConfig,
		"GET /app/hook/deliveries":                   listDeliveries,
		"GET /app/hook/deliveries/{id}":              getDelivery,
		"POST /app/hook/deliveries/{id}/attempts":    redeliver,
		"POST /app-manifests/{code}/conversions":     convertManifest,

		"GET /user/installations":                   listUserInstallations,
		"GET /user/installations/{id}/repositories": listUserRepos,
		"GET /installation/repositories":            listInstallationRepos,
		"GET /user":                                 getUser,

		"GET " + repo:                                       getRepo,
		"POST " + repo + "/forks":                           createFork,
		"GET " + repo + "/activity":                         listActivity,
		"GET " + repo + "/installation":                     getRepoInstallation,
		"GET " + repo + "/collaborators/{login}/permission": getPermission,

		"GET " + repo + "/labels":           listRepoLabels,
		"POST " + repo + "/labels":          createLabel,
		"GET " + repo + "/labels/{name...}": getLabel,

		"GET " + repo + "/issues":                              listIssues,
		"POST " + repo + "/issues":                             createIssue,
		"GET " + repo + "/issues/{number}":                     getIssue,
		"PATCH " + repo + "/issues/{number}":                   updateIssue,
		"GET " + repo + "/issues/{number}/{part}":              getIssuePart,
		"POST " + repo + "/issues/{number}/labels":             addLabels,
		"DELETE " + repo + "/issues/{number}/labels/{name...}": removeLabel,
		"POST " + repo + "/issues/{number}/reactions":          reactToIssue,
		"POST " + repo + "/issues/{number}/comments":           createComment,
		"GET " + repo + "/issues/comments/{id}":                getComment,
		"PATCH " + repo + "/issues/comments/{id}":              updateComment,
		"POST " + repo + "/issues/comments/{id}/reactions":     reactToComment,

		"GET " + repo + "/pulls":            listPulls,
		"POST " + repo + "/pulls":           createPull,
		"GET " + repo + "/pulls/{number}":   getPull,
		"PATCH " + repo + "/pulls/{number}": updatePull,

		"GET " + repo + "/pulls/{number}/files":                 listPullFiles,
		"GET " + repo + "/pulls/{number}/commits":               listPullCommits,
		"PUT " + repo + "/pulls/{number}/merge":                 mergePull,
		"PUT " + repo + "/pulls/{number}/update-branch":         updateBranch,
		"GET " + repo + "/pulls/{number}/reviews":               listReviews,
		"POST " + repo + "/pulls/{number}/reviews":              createReview,
		"GET " + repo + "/pulls/{number}/reviews/{id}":          getReview,
		"GET " + repo + "/pulls/{number}/reviews/{id}/comments": listCommentsOfReview,
		"GET " + repo + "/pulls/{number}/comments":              listReviewComments,

		"GET " + repo + "/rulesets":         listRulesets,
		"POST " + repo + "/rulesets":        createRuleset,
		"GET " + repo + "/rulesets/{id}":    getRuleset,
		"PUT " + repo + "/rulesets/{id}":    updateRuleset,
		"DELETE " + repo + "/rulesets/{id}": deleteRuleset,

		"POST " + repo + "/statuses/{sha}":             createStatus,
		"GET " + repo + "/actions/jobs/{id}/logs":      getJobLog,
		"POST " + repo + "/check-runs/{id}/rerequest":  rerequestCheckRun,
		"POST " + repo + "/check-runs":                 createCheckRun,
		"GET " + repo + "/check-runs/{id}":             getCheckRun,
		"PATCH " + repo + "/check-runs/{id}":           updateCheckRun,
		"GET " + repo + "/check-runs/{id}/annotations": listAnnotations,

		"GET " + repo + "/git/ref/{ref...}":           getRef,
		"GET " + repo + "/git/matching-refs/{ref...}": listMatchingRefs,
		"POST " + repo + "/git/refs":                  createRef,
		"PATCH " + repo + "/git/refs/{ref...}":        updateRef,
		"DELETE " + repo + "/git/refs/{ref...}":       deleteRef,
		"GET " + repo + "/branches/{branch...}":       getBranch,
		"GET " + repo + "/rules/branches/{branch...}": listBranchRules,

		"POST " + repo + "/git/blobs":         createBlob,
		"GET " + repo + "/git/blobs/{sha}":    getBlob,
		"POST " + repo + "/git/trees":         createTree,
		"GET " + repo + "/git/trees/{sha...}": getTree,
		"POST " + repo + "/git/commits":       createGitCommit,
		"GET " + repo + "/git/commits/{sha}":  getGitCommit,
		"GET " + repo + "/commits/{ref...}":   getCommitPart,
		"GET " + repo + "/compare/{range...}": compareCommits,
		"GET " + repo + "/contents/{path...}": getContents,
	} {
		mux.Handle(pattern, h.handler(answer))
	}
	return mux
}

// webRoutes serves what is outside the APIs: git, and the pages and links that a client follows.
func (h *Hub) webRoutes() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("/", h.serveGit)
	mux.HandleFunc("GET /login/oauth/authorize", h.serveAuthorize)
	mux.HandleFunc("POST /login/oauth/access_token", h.serveAccessToken)
	mux.HandleFunc("POST /settings/apps/new", h.serveNewApp)
	mux.HandleFunc("POST /organizations/{organization}/settings/apps/new", h.serveNewApp)
	mux.HandleFunc("GET /private-user-images/", h.serveLoan)
	mux.HandleFunc("GET /actions-results/", h.serveLoan)
	return mux
}

func wantsJWT(pattern string) bool {
	return pattern == "GET /app" || strings.Contains(pattern, " /app/") || strings.HasSuffix(pattern, "/installation")
}

// getIssuePart is one route because ServeMux will not rank
// issues/{number}/comments against issues/comments/{id}.
func getIssuePart(c *call) (any, error) {
	switch c.PathValue("part") {
	case "comments":
		return listComments(c)
	case "labels":
		return listLabels(c)
	}
	return nil, errNotFound
}

// getCommitPart is one route because a ref may hold slashes.
func getCommitPart(c *call) (any, error) {
	for part, answer := range map[string]func(*call, string) (any, error){
		"/check-runs": listCheckRuns, "/pulls": listPullsOfCommit, "/statuses": listStatuses, "/status": getCombinedStatus,
	} {
		if ref, ok := strings.CutSuffix(c.PathValue("ref"), part); ok {
			return answer(c, ref)
		}
	}
	return getCommit(c)
}
