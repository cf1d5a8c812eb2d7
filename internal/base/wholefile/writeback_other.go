//go:build !linux

package wholefile

import "os"

func startWriteBack(*os.File, int64, int64) {}
