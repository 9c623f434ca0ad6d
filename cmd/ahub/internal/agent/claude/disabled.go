package claude

import (
	"bytes"
	"context"
	"os"

	"github.com/tidwall/gjson"
)

// HooksDisabledBy returns the settings file that turns off the hooks of a Claude in dir, or "".
func HooksDisabledBy(ctx context.Context, dir string) string {
	for _, file := range settingsFiles(ctx, dir, nil) {
		data, _ := os.ReadFile(file) // any of them may be missing
		if disabled := gjson.GetBytes(bytes.TrimPrefix(data, []byte("\ufeff")), "disableAllHooks"); disabled.Type == gjson.True {
			return file
		} else if disabled.Type == gjson.False {
			break
		}
	}
	return ""
}
