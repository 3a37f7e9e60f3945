package settings

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Millis is a setting given in milliseconds.
type Millis int

// Duration returns m as a time.Duration.
func (m Millis) Duration() time.Duration { return time.Duration(m) * time.Millisecond }

// Path is a setting that names a file or folder. It may start with "~/".
type Path string

// Expand returns p with a leading "~" replaced by the user's home folder.
func (p Path) Expand() (string, error) {
	rest, ok := strings.CutPrefix(string(p), "~")
	if !ok || rest != "" && !os.IsPathSeparator(rest[0]) {
		return string(p), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, rest), err
}

// Secret is a setting that must not be shown. Convert it to a string to use it.
type Secret string

// String hides the secret from fmt and from logs.
func (s Secret) String() string {
	if s == "" {
		return ""
	}
	return "[hidden]"
}

// Redact hides the secrets in text that came from elsewhere, such as a server's complaint.
func Redact(text string, secrets ...Secret) string {
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, string(secret), secret.String())
		}
	}
	return text
}
