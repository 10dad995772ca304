package s3test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/sieveline/sieveline/internal/testenv"
)

const identities = `{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],
	"credentials": [{"accessKey": "` + KeyID + `", "secretKey": "` + Secret + `"}]}]}`

// Seaweed starts a real SeaweedFS, which checks signatures and honours conditional writes.
// It needs weed on PATH, and takes some 20 seconds, nearly all of them idle.
func Seaweed(t testing.TB) Server {
	t.Helper()
	weed := testenv.Program(t, "weed")
	isolate()
	// Not t.TempDir, whose path can be too long for a socket's.
	folder, err := os.MkdirTemp("", "weed")
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(folder) })
	check(t, os.WriteFile(filepath.Join(folder, "s3.json"), []byte(identities), 0o600))
	log, err := os.Create(filepath.Join(folder, "log"))
	check(t, err)
	defer log.Close()

	args := []string{
		"server", "-dir=" + folder, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=256", "-volume.max=50", "-s3", "-s3.port.iceberg=0", "-s3.config=s3.json",
		"-filer.localSocket=" + filepath.Join(folder, "filer.sock"), "-s3.localSocket=" + filepath.Join(folder, "s3.sock"),
	}
	ports := freePorts(t, 8)
	for i, service := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, fmt.Sprintf("-%s.port=%d", service, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", service, ports[2*i+1]))
	}
	process := exec.Command(weed, args...)
	process.Dir, process.Stdout, process.Stderr = folder, log, log
	check(t, process.Start())
	t.Cleanup(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
	})
	server := Server(fmt.Sprintf("http://127.0.0.1:%d", ports[0]))
	if err := server.awaitBucket(); err != nil {
		output, _ := os.ReadFile(log.Name())
		t.Fatalf("SeaweedFS did not start: %v\n%s", err, output)
	}
	return server
}

// awaitBucket creates the bucket and waits until it has taken two writes: a new server holds the
// second one up for some 15 seconds.
func (s Server) awaitBucket() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	client := s3.New(s3.Options{
		BaseEndpoint: aws.String(string(s)), UsePathStyle: true, Region: "us-east-1", RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider(KeyID, Secret, ""),
	})
	for written := 0; ; {
		// A failure to create the bucket shows in the write.
		_, _ = client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: aws.String(Bucket)})
		_, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: aws.String(Bucket), Key: aws.String("ready"), Body: strings.NewReader("yes")})
		if err == nil {
			written++
		}
		if written == 2 || ctx.Err() != nil {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func freePorts(t testing.TB, count int) (ports []int) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
