package secret

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPasswordsInCommandsAreMasked(t *testing.T) {
	for command, want := range map[string]string{
		"sqlplus -S etl/s3cret@db @a.sql":            "sqlplus -S etl/*** @a.sql",
		"psql postgres://etl:s3cret@db/shop":         "psql postgres://etl:***@db/shop",
		"pmcmd startworkflow -u etl -p s3cret wf":    "pmcmd startworkflow -u etl -p *** wf",
		"PGPASSWORD='s3 cret' load.sh":               "PGPASSWORD=*** load.sh",
		"curl -u etl:s3cret host":                    "curl -u etl:*** host",
		"mkdir -p /data/out; mv /data/in/a.csv /tmp": "mkdir -p /data/out; mv /data/in/a.csv /tmp",
	} {
		assert.Equal(t, want, MaskCommand(command))
	}
}
