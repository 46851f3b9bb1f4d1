package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/app/shown"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/templates"
)

const (
	maxImages     = 10
	maxImageBytes = 3_750_000 // 5 MB once encoded, the least that a provider takes
)

var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// uploadsIn names the images in an issue's body that were uploaded to GitHub. One that is kept elsewhere could change after the label.
func (e *event) uploadsIn(body string) (uploads []string) {
	text, _ := shown.Parse(body) // one that cannot be read shows none
	for _, address := range text.Images {
		if id := e.github.AttachmentID(address); id != "" && !slices.Contains(uploads, id) {
			uploads = append(uploads, id)
		}
	}
	return uploads
}

// images fetches those that the statement showed when it was frozen, and says on the issue if some cannot be had.
func (j *job) images(ctx context.Context) ([]record.Image, error) {
	if len(j.Uploads) == 0 {
		return nil, nil
	}
	links, err := j.repo.AttachmentLinks(ctx, j.Issue)
	if err != nil {
		return nil, err
	}
	var images []record.Image
	for i, id := range j.Uploads {
		if links[id] == "" || len(images) == maxImages {
			continue
		}
		data, err := j.repo.Download(ctx, links[id], maxImageBytes)
		if _, refused := gh.Refused(err); err != nil && !refused && !errors.Is(err, gh.ErrTooLarge) {
			return nil, err
		}
		if kind := http.DetectContentType(data); slices.Contains(imageTypes, kind) {
			images = append(images, record.Image{Name: fmt.Sprint("image ", i+1), MediaType: kind, Data: data})
		}
	}
	if missing := len(j.Uploads) - len(images); missing > 0 {
		note := gh.Comment{Key: fmt.Sprint("images-", j.Uploads[0], "-", missing), Body: templates.ImagesLeftOut(missing, maxImages)}
		if err := j.repo.Reply(ctx, j.Issue, note); err != nil {
			j.log.Warn("could not say that images were left out", "error", err)
		}
	}
	return images, nil
}
