package gateway

import (
	"encoding/base64"
	"slices"

	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/templates/prompts"
)

// Within these, every provider takes a request's images.
const (
	mostImages     = 20
	maxImageBytes  = 5 << 20 * 3 / 4 // 5 MiB once encoded
	maxImagesBytes = 15 << 20
	// imageTokens is the most that one image is taken to cost. Providers scale a larger one down.
	imageTokens = 12_000
)

var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// Viewable returns the images that the model can be shown, and a line for it that says how many were left out, if any were.
func (m *Model) Viewable(images []record.Image) (shown []record.Image, note string) {
	room, most := maxImagesBytes, min(m.maxImages, int(m.context/imageTokens))
	for _, image := range images {
		if len(shown) < most && slices.Contains(imageTypes, image.MediaType) && len(image.Data) <= min(room, maxImageBytes) {
			shown, room = append(shown, image), room-len(image.Data)
		}
	}
	return shown, prompts.ImagesLeftOut(len(images) - len(shown))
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
