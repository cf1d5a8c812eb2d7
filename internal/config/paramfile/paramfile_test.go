package paramfile

import (
	"encoding/binary"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/base/textfile"
	"github.com/riffle/riffle/internal/testkit/textfiletest"
	"github.com/riffle/riffle/mapping"
)

const parameterText = `#USE_SECTIONS
$$Top=1
[Global]
 $$Où = a=b # kept
; $$No=1
-- $$No=2
// $$No=3

 [folder.WF:x.ST:y]
stray words
$InputFile1= C:\in\[a]
[project].[folder].[task]
$$Empty=
=====`

func at(line int) mapping.Position {
	return mapping.Position{File: "f", Line: line, Column: 1}
}

func TestParameterFilesKeepValuesAsWritten(t *testing.T) {
	want := &File{
		Sections: []Section{
			{"", []Setting{{"$$Top", "1", at(2)}}, at(1)},
			{"[Global]", []Setting{{"$$Où", "a=b # kept", at(4)}}, at(3)},
			{"[folder.WF:x.ST:y]", []Setting{{"$InputFile1", ` C:\in\[a]`, at(11)}}, at(9)},
			{"[project].[folder].[task]", []Setting{{"$$Empty", "", at(13)}}, at(12)},
		},
		Ignored: []Setting{{Name: "stray words", Position: at(10)}, {Name: "=====", Position: at(14)}},
	}
	t.Chdir(t.TempDir())
	for _, text := range textfiletest.Spellings(parameterText) {
		require.NoError(t, os.WriteFile("f", []byte(text), 0o600))
		got, err := Load("f")
		require.NoError(t, err)
		assert.Equal(t, want, got, "%q", text)
	}
}

func TestEveryOpenHeadingIsReported(t *testing.T) {
	_, err := parse("f", []byte("[Global\n$$A=1\n[task] # why"))
	assert.Regexp(t, `^f:1:1: this heading does not end with \].*\nf:3:1: this heading`, err)
}

func TestUnmarkedUTF16IsNotTakenForSettings(t *testing.T) {
	_, err := parse("f", []byte(textfiletest.InUTF16(binary.BigEndian, "[Global]\n$$A=1\n")))
	assert.ErrorContains(t, err, "f:1:1: this is not UTF-8 text")
}

func FuzzParameterFile(f *testing.F) {
	for _, text := range append(textfiletest.Spellings(parameterText), "[open", "\xff") {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := parse("f", data)
		if err != nil {
			require.IsType(t, mapping.Findings{}, err)
			return
		}
		text, _ := textfile.Decode(data)
		lines := textfile.Lines(text)
		for _, section := range file.Sections {
			require.Contains(t, lines[section.Position.Line-1], section.Heading)
			for _, setting := range section.Settings {
				name, value, _ := strings.Cut(lines[setting.Position.Line-1], "=")
				require.Contains(t, []string{value, strings.TrimSpace(value)}, setting.Value)
				require.Equal(t, setting.Name, strings.TrimSpace(name))
			}
		}
	})
}
