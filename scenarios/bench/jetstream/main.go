// Command jetstream measures synced publishes to NATS JetStream, for comparison with ahub's sends.
// It is a module of its own, so that ahub does not depend on NATS.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
)

var (
	dir         = flag.String("dir", "", "where the server stores its stream")
	connections = flag.Int("connections", 16, "publishers, each with one publish in flight")
	bodyBytes   = flag.Int("bytes", 256, "size of a message")
	span        = flag.Duration("for", 2*time.Second, "how long to publish")
	asServer    = flag.Bool("serve", false, "be the server, until stdin closes")
)

func main() {
	flag.Parse()
	run := measure
	if *asServer {
		run = serve
	}
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func serve(context.Context) error {
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: *dir, SyncAlways: true})
	if err != nil {
		return err
	}
	s.Start()
	defer s.Shutdown()
	if !s.ReadyForConnections(10 * time.Second) {
		return errors.New("the server did not start")
	}
	fmt.Println(s.ClientURL())
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// measure prints acknowledged publishes per second. The server is another process, as the hub is.
func measure(ctx context.Context) error {
	child := exec.CommandContext(ctx, os.Args[0], "-serve", "-dir", *dir)
	stdin, inErr := child.StdinPipe()
	stdout, outErr := child.StdoutPipe()
	if err := errors.Join(inErr, outErr, child.Start()); err != nil {
		return err
	}
	defer child.Wait() //nolint:errcheck // the figure is out by then
	defer stdin.Close()
	url, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		return err
	}
	publishers, err := connect(ctx, strings.TrimSpace(url))
	if err != nil {
		return err
	}

	var group errgroup.Group
	var acknowledged atomic.Int64
	body, began := []byte(strings.Repeat("x", *bodyBytes)), time.Now()
	for _, publisher := range publishers {
		group.Go(func() error {
			for time.Since(began) < *span {
				if _, err := publisher.Publish(ctx, "mail", body); err != nil {
					return err
				}
				acknowledged.Add(1)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	fmt.Println(float64(acknowledged.Load()) / time.Since(began).Seconds())
	return nil
}

func connect(ctx context.Context, url string) (publishers []jetstream.JetStream, err error) {
	for range *connections {
		conn, err := nats.Connect(url)
		if err != nil {
			return nil, err
		}
		publisher, err := jetstream.New(conn)
		if err != nil {
			return nil, err
		}
		publishers = append(publishers, publisher)
	}
	_, err = publishers[0].CreateStream(ctx, jetstream.StreamConfig{Name: "mail", Subjects: []string{"mail"}, Storage: jetstream.FileStorage})
	return publishers, err
}
