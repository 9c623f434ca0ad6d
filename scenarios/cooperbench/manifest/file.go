package manifest

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

//go:embed shipped/*.json
var shipped embed.FS

// Shipped lists the names of the built-in manifests.
func Shipped() (names []string) {
	entries, _ := shipped.ReadDir("shipped") // it is embedded
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".json"))
	}
	return names
}

// Load reads a file, or else the built-in manifest of that name.
func Load(name string) (*Manifest, error) {
	data, err := os.ReadFile(name)
	if builtIn, missing := shipped.ReadFile("shipped/" + strings.ToLower(name) + ".json"); err != nil && missing == nil {
		data, err = builtIn, nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is no file, and none of the built-in manifests: %s", name, strings.Join(Shipped(), ", "))
	} else if err != nil {
		return nil, err
	}
	return Parse(name, data)
}

// Format returns the manifest as a file that a person can edit.
func (m *Manifest) Format() ([]byte, error) {
	data, err := json.Marshal(m, jsontext.WithIndent("\t"))
	if err != nil {
		return nil, err
	}
	root, err := hujson.Parse(data)
	for value := range root.All() {
		if list, ok := value.Value.(*hujson.Array); ok && len(list.Elements) > 0 && list.Elements[0].Value.Kind() == '0' {
			for i := range list.Elements { // a list of numbers fits on a line
				list.Elements[i].BeforeExtra = hujson.Extra(" ")[:min(i, 1)]
			}
			list.AfterExtra = nil
		}
	}
	return append(root.Pack(), '\n'), err
}
