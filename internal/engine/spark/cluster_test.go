//go:build spark && linux

package spark_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These start a real master and two workers, all on loopback. See make test-spark.

const (
	patience = 3 * time.Minute
	tick     = 10 * time.Millisecond
)

type cluster struct {
	folder, master string
	workers        []*exec.Cmd
}

func (c *cluster) path(name string) string { return filepath.Join(c.folder, name) }

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { require.NoError(t, listener.Close()) }()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func startCluster(t *testing.T) *cluster {
	port := freePort(t)
	c := &cluster{folder: t.TempDir(), master: "spark://127.0.0.1:" + port}
	for _, name := range []string{"SPARK_LOCAL_IP", "SPARK_LOCAL_HOSTNAME", "SPARK_PUBLIC_DNS"} {
		t.Setenv(name, "127.0.0.1")
	}
	t.Setenv("SPARK_MASTER_OPTS", "-Dspark.master.rest.enabled=false")
	t.Setenv("SPARK_LOCAL_DIRS", c.folder)
	t.Setenv("RIFFLE_HOME", "")
	for _, program := range []string{"cmd/riffle", "internal/bench"} {
		output, err := exec.Command("go", "build", "-o", c.folder, "../../../"+program).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	c.serve(t, "master", "I have been elected leader", "master.Master", "--port", port)
	for _, name := range []string{"first", "second"} {
		worker := c.serve(t, name, "Successfully registered", "worker.Worker",
			"--cores", "1", "--memory", "1g", "--work-dir", c.path(name), c.master)
		c.workers = append(c.workers, worker)
	}
	return c
}

// serve starts one of Spark's daemons, and waits until its log says that it is ready.
func (c *cluster) serve(t *testing.T, name, ready, class string, args ...string) *exec.Cmd {
	log, err := os.Create(c.path(name + ".log"))
	require.NoError(t, err)
	cmd := exec.Command("spark-class", "org.apache.spark.deploy."+class, "--host", "127.0.0.1", "--webui-port", "0")
	cmd.Args = append(cmd.Args, args...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	require.NoError(t, cmd.Start(), "these tests need Spark and PyArrow on PATH")
	t.Cleanup(func() {
		assert.NoError(t, errors.Join(syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL), log.Close()))
		_ = cmd.Wait() // It was killed.
	})
	require.Eventually(t, func() bool { return strings.Contains(read(t, log.Name()), ready) }, patience, tick, log.Name())
	return cmd
}

// executors returns the process ids of a worker's children.
func executors(t *testing.T, worker *exec.Cmd) []string {
	var ids []string
	for _, status := range glob(t, "/proc/[0-9]*/status") {
		if text, _ := os.ReadFile(status); bytes.Contains(text, fmt.Appendf(nil, "\nPPid:\t%d\n", worker.Process.Pid)) {
			ids = append(ids, filepath.Base(filepath.Dir(status)))
		}
	}
	return ids
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func glob(t *testing.T, pattern string) []string {
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	return paths
}

// A run is the command at work in some folder.
type run struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr bytes.Buffer
}

func (c *cluster) start(t *testing.T, folder string, args ...string) *run {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	r := &run{Cmd: exec.CommandContext(ctx, c.path("riffle"), args...), t: t}
	r.Dir, r.Stdout, r.Stderr = folder, &r.stdout, &r.stderr
	require.NoError(t, r.Start())
	return r
}

func (c *cluster) onSpark(args ...string) []string {
	return append(args, "--engine", "spark", "--master", c.master,
		"--", "--executor-memory", "900m", "--conf", "spark.ui.enabled=false")
}

func (r *run) finish(code int) string {
	_ = r.Wait() // The code says it all.
	require.Equal(r.t, code, r.ProcessState.ExitCode(), r.stderr.String())
	require.Empty(r.t, glob(r.t, filepath.Join(r.Dir, ".riffle/spark/*")), "scratch files are left")
	return r.stdout.String()
}

func (r *run) await(pattern string, count int) {
	areThere := func() bool { return len(glob(r.t, filepath.Join(r.Dir, pattern))) >= count }
	require.Eventually(r.t, areThere, patience, tick, pattern)
}

// counts returns the rows in and out of each node, from what --json printed.
func counts(t *testing.T, result string) (nodes []struct{ RowsIn, RowsOut, Rejected int64 }) {
	require.NoError(t, json.Unmarshal([]byte(result), &struct {
		Nodes *[]struct{ RowsIn, RowsOut, Rejected int64 }
	}{&nodes}))
	require.NotEmpty(t, nodes)
	return nodes
}

// benchmarkData returns a folder with the benchmark's tables.
func (c *cluster) benchmarkData(t *testing.T, rows int) string {
	folder := t.TempDir()
	for _, table := range []string{"orders", "customers"} {
		data, err := exec.Command(c.path("bench"), "-generate", table, "-rows", strconv.Itoa(rows)).Output()
		require.NoError(t, errors.Join(err, os.WriteFile(filepath.Join(folder, table+".csv"), data, 0o600)))
	}
	return folder
}

func workload(t *testing.T, name, out string, more ...string) []string {
	path, err := filepath.Abs(glob(t, "../../bench/mappings/"+name+"-*.json")[0])
	require.NoError(t, err)
	return append([]string{"run", path, "-p", "Data=.", "-p", "Out=" + out, "--json"}, more...)
}

func TestOnACluster(t *testing.T) {
	c := startCluster(t)
	t.Run("examples", c.examplesGiveTheLocalBytes)
	t.Run("workloads", c.workloadsGiveTheLocalBytes)
	t.Run("killed executor", c.aKilledExecutorChangesNothing)
	t.Run("interrupt", c.anInterruptCancelsTheJob)
	t.Run("failure", c.aFaultFailsTheJobWithItsOwnMessage)
}

func (c *cluster) examplesGiveTheLocalBytes(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS("../../../mappings")))
	c.start(t, folder, c.onSpark("run", "load-shop.json")...).finish(0)
	for _, name := range []string{"sort", "top-customers", "called-lookup"} {
		got := c.start(t, folder, c.onSpark("run", name+".json", "--tasks", "3")...).finish(0)
		assert.Equal(t, read(t, "../../../testdata/examples/"+name+".txt"), got, name)
	}
}

func (c *cluster) workloadsGiveTheLocalBytes(t *testing.T) {
	folder := c.benchmarkData(t, 30_000)
	for _, name := range []string{"w1", "w2", "w3", "w4", "w5", "w6"} {
		want := c.start(t, folder, workload(t, name, "local.csv")...).finish(0)
		got := c.start(t, folder, c.onSpark(workload(t, name, "spark.csv", "--tasks", "3")...)...).finish(0)
		isSame := read(t, filepath.Join(folder, "local.csv")) == read(t, filepath.Join(folder, "spark.csv"))
		assert.True(t, isSame, "%s differs", name)
		assert.Equal(t, counts(t, want), counts(t, got), name)
	}
}

// firstStage matches the folders of the attempts that read the source: the scan is step 0.
const firstStage = ".riffle/spark/*/1-*"

func (c *cluster) aKilledExecutorChangesNothing(t *testing.T) {
	folder := c.benchmarkData(t, 300_000)
	want := c.start(t, folder, workload(t, "w2", "local.csv")...).finish(0)
	r := c.start(t, folder, c.onSpark(workload(t, "w2", "parts.csv", "--tasks", "12", "--part-files")...)...)
	r.await(firstStage, 8)
	victims := executors(t, c.workers[0])
	require.Len(t, victims, 1)
	id, err := strconv.Atoi(victims[0])
	require.NoError(t, errors.Join(err, syscall.Kill(id, syscall.SIGKILL)))
	// The rows that it had kept are lost, so tasks of the first stage must run again.
	r.await(firstStage, 14)
	assert.Equal(t, counts(t, want), counts(t, r.finish(0)))

	header, rows, _ := strings.Cut(read(t, filepath.Join(folder, "local.csv")), "\n")
	var joined strings.Builder
	for _, part := range glob(t, filepath.Join(folder, "parts.csv/*")) {
		joined.WriteString(strings.TrimPrefix(read(t, part), header+"\n"))
	}
	assert.True(t, rows == joined.String(), "the parts differ from the local file")
}

func (c *cluster) anInterruptCancelsTheJob(t *testing.T) {
	folder := c.benchmarkData(t, 300_000)
	r := c.start(t, folder, c.onSpark(workload(t, "w2", "out.csv", "--tasks", "100")...)...)
	r.await(firstStage, 1)
	require.NoError(t, r.Process.Signal(os.Interrupt))
	assert.Contains(t, r.finish(130), `"status":"interrupted"`)
	assert.NoFileExists(t, filepath.Join(folder, "out.csv"))
	noneIsLeft := func() bool { return len(executors(t, c.workers[0]))+len(executors(t, c.workers[1])) == 0 }
	require.Eventually(t, noneIsLeft, patience, tick)
}

func (c *cluster) aFaultFailsTheJobWithItsOwnMessage(t *testing.T) {
	folder := c.benchmarkData(t, 30_000)
	orders := filepath.Join(folder, "orders.csv")
	require.NoError(t, os.WriteFile(orders, []byte(read(t, orders)+"1,x,a,b,2024-01-01,1,1,c,d\n"), 0o600))
	r := c.start(t, folder, c.onSpark(workload(t, "w1", "out.csv", "--tasks", "3")...)...)
	r.finish(1)
	assert.Contains(t, r.stderr.String(), `orders.csv line 30002, field customer_id: "x" is not a valid integer`)
	assert.NoFileExists(t, filepath.Join(folder, "out.csv"))
}
