package gh

import "github.com/google/go-github/v62/github"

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
