package spark

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/base/lockfile"
	"github.com/riffle/riffle/internal/base/private"
	"github.com/riffle/riffle/internal/column"
)

//go:embed driver.py
var driverScript []byte

// stopTimeout is how long Spark has to cancel its job before it is killed.
const stopTimeout = 10 * time.Second

// Submission says how a job is handed to Spark.
type Submission struct {
	// Master is empty to leave the choice to Spark's own settings.
	Master    string
	Arguments []string
	// Program is the riffle binary that the executors are sent.
	Program string
}

// findSubmit prefers the Spark that the user named.
func findSubmit(machine host.Environment) (string, error) {
	name := "spark-submit"
	if home := machine.Getenv("SPARK_HOME"); home != "" {
		name = filepath.Join(home, "bin", name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("the Spark engine needs %s, which was not found; install Spark 4 with PyArrow and Java 17, as by "+
			"`pip install pyspark pyarrow pandas`, and put spark-submit on PATH or set SPARK_HOME. "+
			"The local engine needs none of these", name)
	}
	return path, nil
}

// submit runs the driver to its end. Spark's messages go to output, which is kept only if Spark fails.
func (s Submission) submit(ctx context.Context, machine host.Environment, wiring, job []byte, output string) error {
	program, err := findSubmit(machine)
	if err != nil {
		return err
	}
	// The job may hold secrets. The driver removes it once it has read it.
	folder, err := lockfile.NewFolder(machine.TempDir, 0o700)
	if err != nil {
		return err
	}
	defer func() { _ = folder.Remove() }()
	scratch := folder.Path
	for name, content := range map[string][]byte{"driver.py": driverScript, "wiring.json": wiring, "job": job} {
		if err := os.WriteFile(filepath.Join(scratch, name), content, 0o600); err != nil {
			return err
		}
	}
	messages, err := private.Create(output, os.O_WRONLY|os.O_TRUNC)
	if err != nil {
		return err
	}
	arguments := slices.Concat(s.Arguments, []string{filepath.Join(scratch, "driver.py"), scratch})
	if s.Master != "" {
		arguments = slices.Insert(arguments, 0, "--master", s.Master)
	}
	cmd := exec.CommandContext(ctx, program, arguments...)
	cmd.Stdout, cmd.Stderr = messages, messages
	cmd.WaitDelay = stopTimeout
	err = runAsGroup(cmd)
	closeErr := messages.Close()
	err = cmp.Or(err, closeErr)
	if err == nil || ctx.Err() != nil {
		err = os.Remove(output)
		return cmp.Or(ctx.Err(), err)
	}
	//nolint:staticcheck // Spark is a name.
	return fmt.Errorf("Spark failed (%w), and all its messages are in %s; the causes that it gives are:\n%s",
		err, output, causesIn(output))
}

var causeLine = regexp.MustCompile(`(?i)^\S.*(error|exception)|^\s*riffle:|not (found|set)`)

// causesIn returns the last few of Spark's lines that tell of a fault.
func causesIn(path string) string {
	const shown, widest = 5, 400
	file, err := os.Open(path)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = file.Close() }() // It was only read.
	var causes []string
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		line := "  " + column.Truncate(strings.TrimSpace(lines.Text()), widest)
		if causeLine.MatchString(lines.Text()) && !slices.Contains(causes, line) {
			causes = append(causes[max(len(causes)+1-shown, 0):], line)
		}
	}
	return cmp.Or(strings.Join(causes, "\n"), "  none")
}
