// Package console is the web page for operators. It is plain files, embedded as
// they are written, and it does everything through the API.
package console

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"mime"
	"net/http"
	"strings"
	"time"
)

//go:embed web
var web embed.FS

//go:embed web/index.html
var index string

// policy lets the page load only our own files, and turns every way of making
// markup or code from a string into an error.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; media-src blob:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Guard adds the headers that every answer on the console's address carries.
func Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Permissions-Policy", "camera=(), microphone=(self), geolocation=()")
		next.ServeHTTP(w, r)
	})
}

// Page serves the page, which names the other files under their edition: a digest of them all.
// A browser can then keep those for good, and ask only whether the page has changed.
func Page() http.Handler {
	// Windows takes these from its registry, where they are often wrong.
	_ = mime.AddExtensionType(".js", "text/javascript")
	_ = mime.AddExtensionType(".css", "text/css")
	edition := digest()
	page := strings.ReplaceAll(index, "EDITION", edition)

	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"`+edition+`"`)
		w.Header().Set("Cache-Control", "no-cache")
		http.ServeContent(w, r, "index.html", time.Time{}, strings.NewReader(page))
	})
	mux.HandleFunc("/{edition}/{file}", func(w http.ResponseWriter, r *http.Request) {
		// A page from before an upgrade, or from another relay, gets today's file but may not keep it.
		keep := "no-store"
		if r.PathValue("edition") == edition {
			keep = "max-age=31536000, immutable"
		}
		w.Header().Set("Cache-Control", keep)
		http.ServeFileFS(w, r, web, "web/"+r.PathValue("file"))
	})
	return mux
}

func digest() string {
	sum := sha256.New()
	files, _ := web.ReadDir("web") // what is embedded can be read
	for _, file := range files {
		data, _ := web.ReadFile("web/" + file.Name())
		sum.Write(data)
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}
