package gateway

import (
	"bytes"
	"encoding/base64"
	"image"
	_ "image/gif" // these three let image.DecodeConfig read a picture's size
	_ "image/jpeg"
	_ "image/png"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/templates/prompts"
)

// Within these, every provider takes a request's images.
const (
	mostImages     = 20
	maxImageBytes  = 5 << 20 * 3 / 4 // 5 MiB once encoded
	maxImagesBytes = 15 << 20
	maxImageSide   = 8000 // pixels
	// imageTokens is the most that one image costs once its provider has scaled it down.
	imageTokens = 12_000
	// OpenAI can take an image at its own size: in squares of so many pixels a side, at 1.2 tokens each.
	patchSide, mostPatches = 32, 30_000
)

var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// Viewable returns the images that the model can be shown, and a line for it that says how many were left out, if any were.
func (m *Model) Viewable(images []record.Image) (shown []record.Image, note string) {
	room, most := maxImagesBytes, min(m.maxImages, int(m.context/imageTokens))
	for _, image := range images {
		if len(shown) < most && len(image.Data) <= room && acceptable(image) {
			shown, room = append(shown, image), room-len(image.Data)
		}
	}
	return shown, prompts.ImagesLeftOut(len(images) - len(shown))
}

// acceptable passes a picture whose size cannot be read here. If the provider then rejects it, all of them are left out.
func acceptable(picture record.Image) bool {
	size, _, _ := image.DecodeConfig(bytes.NewReader(picture.Data))
	return slices.Contains(imageTypes, picture.MediaType) && len(picture.Data) <= maxImageBytes && max(size.Width, size.Height) <= maxImageSide
}

// unscaledTokens is the most that the image in a data URL can cost at OpenAI.
func unscaledTokens(url string) int64 {
	_, data, _ := strings.Cut(url, ",")
	patches := int64(mostPatches)
	if size, _, err := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(data))); err == nil {
		patches = min(patches, int64(size.Width/patchSide+1)*int64(size.Height/patchSide+1))
	}
	return max(imageTokens, patches*6/5)
}

// Show puts images in the conversation's first message, so it must be called before the first reply.
func (c *Conversation) Show(images []record.Image) {
	shown, note := c.model.Viewable(images)
	c.exchanges[0].images = shown
	c.size.addedBytes += int64(len(shown) * imageTokens)
	c.Say(note)
}

// hideImages takes the images out of a conversation whose first request was rejected, as a damaged one can cause that.
func (c *Conversation) hideImages() bool {
	n := len(c.exchanges[0].images)
	if n == 0 || !c.Fresh() {
		return false
	}
	c.exchanges[0].images = nil
	c.size.addedBytes -= int64(n * imageTokens)
	c.Say(prompts.ImagesLeftOut(n))
	return true
}

func encoded(image record.Image) string { return base64.StdEncoding.EncodeToString(image.Data) }

// dataURL holds an image, as OpenAI's protocols take it.
func dataURL(image record.Image) string {
	return "data:" + image.MediaType + ";base64," + encoded(image)
}
