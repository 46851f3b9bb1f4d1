package config

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"

	"github.com/fencepost/fencepost/internal/fault"
)

// Setting is a value for a key such as "app.id".
type Setting struct {
	Key   string
	Value any
}

// Ensure makes the file that Load would read, and its folder, unless it is there. It returns the
// file's absolute path, or a fault if Save could not write to it.
func Ensure(named string) (string, error) {
	path, err := absolute(".", cmp.Or(named, os.Getenv("FENCEPOST_CONFIG"), xdgPath("XDG_CONFIG_HOME", ".config", "config.yaml")))
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	var file *os.File
	if err == nil {
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	}
	if err != nil {
		return "", fault.New("The configuration file `%s` cannot be written: %s.", path, reason(err)).Then("Name another with `--config`.")
	}
	return path, file.Close()
}

// Save sets keys in the operator's file, and keeps its other keys and its comments. The file is
// written in place, since it may be a link or a mount; what it held is first copied to backup.
func Save(path, backup string, settings ...Setting) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text, err := withSettings(old, settings)
	if err == nil && len(old) > 0 {
		err = os.WriteFile(backup, old, 0o600)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}

func withSettings(old []byte, settings []Setting) ([]byte, error) {
	old, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), old)
	if err != nil {
		return nil, err
	}
	old = bytes.ReplaceAll(old, []byte("\r\n"), []byte("\n")) // the library doubles the lines of such comments
	var out bytes.Buffer
	var document yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(old)); len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode; {
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			// The file has no keys. What it has is kept ahead of the new ones.
			for line := range bytes.Lines(old) {
				if bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) {
					out.Write(append(bytes.TrimSpace(line), '\n'))
				}
			}
			document = yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
		} else if err != nil {
			return nil, err
		}
	}
	for _, setting := range settings {
		node := document.Content[0]
		for key := range strings.SplitSeq(setting.Key, ".") {
			node = valueOf(node, key)
		}
		var value yaml.Node
		if err := value.Encode(setting.Value); err != nil {
			return nil, err
		}
		node.Kind, node.Tag, node.Style, node.Value, node.Alias = value.Kind, value.Tag, value.Style, value.Value, nil
	}
	untagMerges(&document)
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(&document), encoder.Close())
	return out.Bytes(), err
}

// untagMerges keeps the library from writing `<<` as `!!merge <<`.
func untagMerges(node *yaml.Node) {
	if node.Tag == "!!merge" {
		node.Tag = ""
	}
	for _, child := range node.Content {
		untagMerges(child)
	}
}

// valueOf finds a key's value in what is or becomes a mapping, or adds the key.
func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	if mapping.Kind != yaml.MappingNode {
		mapping.Kind, mapping.Tag, mapping.Value = yaml.MappingNode, "", ""
	}
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	value := &yaml.Node{}
	mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value)
	return value
}
