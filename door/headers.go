package door

import (
	"net/http"
	"strconv"
)

func allowAnyOrigin(h http.Header) {
	h["Access-Control-Allow-Origin"] = []string{"*"}
	h["Access-Control-Expose-Headers"] = []string{"Allow, ETag, Retry-After"}
	delete(h, "Access-Control-Allow-Credentials") // the site's own rules may have set it
}

func allowMethods(h http.Header, methods string) {
	h.Set("Allow", methods)
	h.Set("Access-Control-Allow-Methods", methods)
	h.Set("Access-Control-Allow-Headers", "Content-Type, A2A-Version, A2A-Extensions, X-A2A-Extensions, If-None-Match, Signature, Signature-Agent, Signature-Input")
	h.Set("Access-Control-Max-Age", "7200")
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	write(w, status, "application/json", "no-store", body)
}

func write(w http.ResponseWriter, status int, contentType, cacheControl string, body []byte) {
	h := w.Header()
	h["Content-Type"] = []string{contentType}
	h["Content-Length"] = []string{strconv.Itoa(len(body))}
	h["Cache-Control"] = []string{cacheControl}
	h["X-Content-Type-Options"] = []string{"nosniff"}
	w.WriteHeader(status)
	_, _ = w.Write(body) // a visitor who has left cannot be told
}
