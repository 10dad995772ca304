package s3test

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
)

// Fault is a way for a request to go wrong. next is the healthy server.
type Fault func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Faulty returns a proxy that applies to each request the fault that choose returns, if any.
func Faulty(choose func(*http.Request) Fault) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if fault := choose(r); fault != nil {
				fault(w, r, next)
			} else {
				next.ServeHTTP(w, r)
			}
		})
	}
}

// Refuse answers with an S3 error.
func Refuse(status int, code string) Fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(status)
		fmt.Fprintf(w, "<Error><Code>%s</Code><Message>a fault of the test</Message></Error>", code)
	}
}

// Reset drops the connection before the server sees the request.
func Reset(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_ = conn.(*net.TCPConn).SetLinger(0)
		conn.Close()
	}
}

// Stall says nothing until the client gives up.
func Stall(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

// LoseReply lets the server act, and then does the given fault in place of its reply.
func LoseReply(instead Fault) Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(httptest.NewRecorder(), r)
		instead(w, r, next)
	}
}

// HalfReply sends the first half of the server's reply, and then does the given fault.
func HalfReply(then Fault) Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		if reply.Body.Len() > 0 {
			maps.Copy(w.Header(), reply.Header())
			w.Header().Set("Content-Length", fmt.Sprint(reply.Body.Len()))
			w.WriteHeader(reply.Code)
			_, _ = w.Write(reply.Body.Bytes()[:reply.Body.Len()/2])
			_ = http.NewResponseController(w).Flush()
		}
		then(w, r, next)
	}
}

// IgnoreConditions makes the server overwrite an object that it was told only to create.
func IgnoreConditions(w http.ResponseWriter, r *http.Request, next http.Handler) {
	r.Header.Del("If-None-Match")
	next.ServeHTTP(w, r)
}
