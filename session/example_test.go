package session_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/riffle/riffle/mapping"
	"github.com/riffle/riffle/session"
)

const sortByAmount = `{
  "parameters": [{"name": "SortBy", "default": "name"}],
  "sources": [{"name": "in", "type": "csv", "path": "-", "fields": ["name", {"name": "amount", "type": "decimal(9,2)"}]}],
  "transformations": [{"name": "sorted", "type": "sorter", "input": "in", "keys": "$$SortBy"}],
  "targets": [{"name": "out", "type": "csv", "input": "sorted", "path": "-"}]}`

// temporaryHome keeps an example's logs out of the current directory.
func temporaryHome() (home string, remove func()) {
	home, err := os.MkdirTemp("", "riffle-example-")
	if err != nil {
		log.Fatal(err)
	}
	return home, func() { _ = os.RemoveAll(home) }
}

func ExampleRun() {
	home, remove := temporaryHome()
	defer remove()
	m, err := mapping.Parse("sort.json", []byte(sortByAmount)) // mapping.Load reads a file.
	if err != nil {
		log.Fatal(err)
	}
	result, err := session.Run(context.Background(), m, session.Options{
		Parameters: map[string]string{"SortBy": "amount DESC"},
		Stdin:      strings.NewReader("name,amount\npear,2.5\nplum,10\n"), Stdout: os.Stdout, Home: home,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Status, result.Nodes[1].Name, result.Nodes[1].RowsOut)
	// Output:
	// name,amount
	// plum,10.00
	// pear,2.50
	// succeeded sorted 2
}

// A mapping is built from any Go values that encode as its JSON.
func ExampleRun_built() {
	home, remove := temporaryHome()
	defer remove()
	type node struct {
		Name      string `json:"name"`
		Type      string `json:"type"`
		Input     string `json:"input,omitempty"`
		Path      string `json:"path,omitempty"`
		Condition string `json:"condition,omitempty"`
	}
	text, err := json.Marshal(map[string][]node{
		"sources":         {{Name: "in", Type: "csv", Path: "-"}},
		"transformations": {{Name: "long", Type: "filter", Input: "in", Condition: "LENGTH(word) > 3"}},
		"targets":         {{Name: "out", Type: "csv", Input: "long", Path: "-"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	m, err := mapping.Parse("built", text)
	if err == nil {
		options := session.Options{Stdin: strings.NewReader("word\nfig\nquince\n"), Stdout: os.Stdout, Home: home}
		_, err = session.Run(context.Background(), m, options)
	}
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// word
	// quince
}

// Each of two runs has a memory of its own. One is cancelled while it waits for rows, and the other is not disturbed.
func ExampleRun_twoAtOnce() {
	home, remove := temporaryHome()
	defer remove()
	m, err := mapping.Parse("sort.json", []byte(sortByAmount))
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	silent, _ := io.Pipe()
	waiting := make(chan session.Status)
	go func() {
		result, _ := session.Run(ctx, m, session.Options{Stdin: silent, Stdout: io.Discard, Home: home, Memory: 64 << 20})
		waiting <- result.Status
	}()
	rows := strings.NewReader("name,amount\npear,1\n")
	options := session.Options{Stdin: rows, Stdout: io.Discard, Home: home, Memory: 64 << 20}
	result, _ := session.Run(context.Background(), m, options)
	cancel()
	fmt.Println(result.Status, <-waiting)
	// Output: succeeded interrupted
}

func ExampleValidate() {
	m, err := mapping.Parse("sort.json", []byte(sortByAmount))
	if err != nil {
		log.Fatal(err)
	}
	options := session.Options{Parameters: map[string]string{"SortBy": "amont"}}
	for _, finding := range session.Validate(context.Background(), m, options) {
		fmt.Println(finding.Position, finding.Message)
	}
	// Output: sort.json:4:83 in has no field "amont"; did you mean "amount"?
}
