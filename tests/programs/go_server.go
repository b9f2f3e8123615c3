// Serves Go's profiles on a loopback port, which it prints, until its input is closed.
package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	_ "net/http/pprof"
	"os"
	"runtime"
	"runtime/pprof"
	"strings"
)

var kept []byte
var sink int

//go:noinline
func hoard() { kept = make([]byte, 8<<20) }

func idle(started chan bool) {
	started <- true
	select {}
}

func spin(ctx context.Context) {
	for ctx.Err() == nil {
		for i := 0; i < 1e6; i++ {
			sink += i
		}
	}
}

// Spins only while a CPU profile is being taken.
func serve(w http.ResponseWriter, r *http.Request) {
	if strings.HasSuffix(r.URL.Path, "/debug/pprof/profile") {
		go pprof.Do(r.Context(), pprof.Labels("job", "spin"), spin)
	}
	http.DefaultServeMux.ServeHTTP(w, r)
}

func main() {
	runtime.MemProfileRate = 1
	hoard()
	started := make(chan bool)
	for i := 0; i < 5; i++ {
		go idle(started)
		<-started
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	go http.Serve(listener, http.HandlerFunc(serve))
	fmt.Println(listener.Addr())
	io.Copy(io.Discard, os.Stdin)
}
