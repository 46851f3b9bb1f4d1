package model

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image/png"
	"net/http"
	"strings"
)

const (
	imageTokens  = 1500
	maxImageSide = 8000
)

// Image is a picture that came with a message.
type Image struct {
	MediaType string
	Data      []byte
}

// Images returns the pictures in all of the messages.
func (r Request) Images() []Image {
	var all []Image
	for _, m := range r.Messages {
		all = append(all, m.Images...)
	}
	return all
}

// addImages takes the pictures among a user's blocks, in any protocol's form.
func (r *Request) addImages(content blocks) error {
	for i, b := range content {
		var address string
		switch url := b.ImageURL.(type) {
		case string:
			address = url
		case object:
			address, _ = url["url"].(string)
		default:
			if b.Source == nil {
				continue
			}
			address = fmt.Sprintf("data:%s;base64,%s", b.Source["media_type"], b.Source["data"])
		}
		mediaType, text, _ := strings.Cut(strings.TrimPrefix(address, "data:"), ";base64,")
		data, err := base64.StdEncoding.DecodeString(text)
		if err != nil || http.DetectContentType(data) != mediaType {
			return errors.New("could not process image")
		}
		if size, err := png.DecodeConfig(bytes.NewReader(data)); err == nil && r.Protocol == Messages && max(size.Width, size.Height) > maxImageSide {
			return fmt.Errorf("at least one of the image dimensions exceed max allowed size: %d pixels", maxImageSide)
		}
		m := r.message("user")
		m.Images = append(m.Images, Image{mediaType, data})
		// What is counted and signed has an image's size in tokens, whatever its size in bytes.
		content[i].Source, content[i].ImageURL = nil, fmt.Sprintf("%*s", 4*imageTokens, r.sign(text))
	}
	return nil
}
