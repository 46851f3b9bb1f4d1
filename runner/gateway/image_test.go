package gateway_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/runner/gateway"
)

// picture is one pixel under a header that gives it that size.
func picture(t *testing.T, width, height uint32) record.Image {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 1, 1))); err != nil {
		t.Fatal(err)
	}
	data := file.Bytes()
	binary.BigEndian.PutUint32(data[16:], width)
	binary.BigEndian.PutUint32(data[20:], height)
	binary.BigEndian.PutUint32(data[29:], crc32.ChecksumIEEE(data[12:29]))
	return record.Image{MediaType: "image/png", Data: data}
}

func TestAnImageThatIsTooTallCostsNoOtherItsPlace(t *testing.T) {
	server := serve(t, steps(model.Step{Text: "Fine."}))
	c := converse(open(t, server.Holder(model.Messages), gateway.NewMeter(5)))
	c.Show([]record.Image{picture(t, 1200, 8001), picture(t, 1200, 8000)})
	next(t, c)
	if r := server.Requests()[0]; len(r.Images()) != 1 || r.Rejected != "" || !strings.Contains(r.Last().Text, "1 of the statement's images") {
		t.Errorf("%d images with %q; rejected: %q", len(r.Images()), r.Last().Text, r.Rejected)
	}
}

func TestAProgramsImageIsReservedAtItsOwnSize(t *testing.T) {
	c := behindAProxy(t, model.Responses, 0.1, steps(model.Step{Text: "Fine."}))
	show := func(side uint32) string {
		data := base64.StdEncoding.EncodeToString(picture(t, side, side).Data)
		return c.call(`{"role":"user","content":[{"type":"input_image","image_url":"data:image/png;base64,` + data + `"}]}`)
	}
	if small, large := show(2000), show(5000); !answered(small) || !errors.Is(c.proxy.Err(), gateway.ErrBudgetSpent) {
		t.Errorf("a small image got %s\na large one got %s", small, large)
	}
}
