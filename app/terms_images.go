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

// imagesIn names the images in an issue's body that were uploaded to GitHub, and counts the others, which could change after the label.
func (e *event) imagesIn(body string) (uploads []string, elsewhere int) {
	text, _ := shown.Parse(body) // one that cannot be read shows none
	for _, address := range text.Images {
		if id := e.github.AttachmentID(address); id == "" {
			elsewhere++
		} else if !slices.Contains(uploads, id) {
			uploads = append(uploads, id)
		}
	}
	return uploads, elsewhere
}

// images fetches those that the statement showed when it was frozen, and says on the issue if some cannot be had.
func (j *job) images(ctx context.Context) ([]record.Image, error) {
	images, err := j.fetchUploads(ctx)
	if missing := len(j.Uploads) + j.ImagesElsewhere - len(images); missing > 0 && err == nil {
		note := gh.Comment{Key: fmt.Sprint("images-", digestOf(j.Uploads), "-", missing), Body: templates.ImagesLeftOut(missing, maxImages)}
		if err := j.repo.Reply(ctx, j.Issue, note); err != nil {
			j.log.Warn("could not say that images were left out", "error", err)
		}
	}
	return images, err
}

func (j *job) fetchUploads(ctx context.Context) ([]record.Image, error) {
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
	return images, nil
}
