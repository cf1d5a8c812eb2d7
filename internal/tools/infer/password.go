package infer

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/config/secret"
)

// hidePasswords puts a secret parameter in place of each password of the source's connection.
func (s *starter) hidePasswords(connection string) {
	if !secret.HasPassword(connection) {
		return
	}
	pieces := strings.Split(secret.MaskConnection(connection), secret.Mask)
	written := compose.Text(pieces[0]).Text
	for i, piece := range pieces[1:] {
		name := "Password"
		if i > 0 {
			name += strconv.Itoa(i + 1)
		}
		variable := "DB_" + strings.ToUpper(name)
		parameter := compose.NewObject().Text("name", name).Text("env", variable).Set("secret", compose.Bool(true))
		s.parameters = append(s.parameters, parameter)
		written += fmt.Sprintf("$${%s}%s", name, compose.Text(piece).Text)
		s.remark("the mapping has the parameter %s in place of a password; "+
			"before a run, set the environment variable %s to it, as the connection spells it", name, variable)
	}
	s.source.Set("connection", compose.Code(written))
}
