package gh

import (
	"context"
	"fmt"
	"net/http"

	"github.com/google/go-github/v62/github"
)

// everyPage gathers a whole list.
func everyPage[T any](list func(github.ListOptions) ([]T, *github.Response, error)) ([]T, error) {
	var all []T
	for options := (github.ListOptions{PerPage: pageSize}); ; {
		page, reply, err := list(options)
		if err != nil {
			return nil, err
		}
		all = append(all, page...)
		if options.Page = reply.NextPage; options.Page == 0 {
			return all, nil
		}
	}
}

func paged(path string, options github.ListOptions) string {
	return fmt.Sprintf("%s?per_page=%d&page=%d", path, options.PerPage, max(options.Page, 1))
}

// listAll is everyPage for a list that is read into a type of our own.
func listAll[T any](ctx context.Context, client *github.Client, path string) ([]T, error) {
	return everyPage(func(options github.ListOptions) (page []T, reply *github.Response, err error) {
		reply, err = send(ctx, client, http.MethodGet, paged(path, options), nil, &page)
		return page, reply, err
	})
}
