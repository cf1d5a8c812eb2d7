package powercenter

import (
	"strings"
)

// attributes says what is known of one kind of element. Each text lists names between bars.
type attributes struct {
	// honoured are read by the translation, which makes a reason of any value that it cannot honour.
	honoured string
	// harmless cannot change the rows of a run that succeeds.
	harmless string
	// fixed are written Name=Value: only that value, the default, is honoured.
	fixed string
}

// The kinds of element that are no instance's.
const (
	ofInstance = "any instance"
	ofLayout   = "FLATFILE"
	ofPort     = "TRANSFORMFIELD"
	ofColumn   = "FIELDATTRIBUTE"
	ofSession  = "SESSION"
)

const (
	fileNotation = "Datetime Format|Thousand Separator|Decimal Separator|"
	fileReader   = "Input Type|Command Type|Command|Source filetype|Source file directory|Source filename|"
)

// knownAttributes is by kind. An attribute that is not listed is a reason unless it is switched off.
var knownAttributes = map[string]attributes{
	ofInstance: {
		honoured: "Tracing Level",
		harmless: "Is Partitionable|Cache Directory|Output is deterministic|Output is repeatable",
	},
	kindSource: {
		honoured: fileNotation + fileReader + "Add Currently Processed Flat File Name Port|Owner Name|" +
			"Source Table Name",
		harmless: "Concurrent read partitioning|Base Table Name|Source TimeStamp",
	},
	kindQualifier: {
		honoured: fileReader + "Sql Query|User Defined Join|Source Filter|Number Of Sorted Ports|Select Distinct|" +
			"Pre SQL|Post SQL",
		harmless: "Concurrent read partitioning",
	},
	kindTarget: {
		honoured: fileNotation + "Line Endings|Pre SQL|Post SQL|Table Name Prefix|Target Table Name|Append if Exists|" +
			"Header Options|Header Command|Footer Command|Create Target Directory|Create Directory if Not Exists|" +
			"Output Type|Command|Output file directory|Output filename|Insert|Update as Update|Update as Insert|" +
			"Update else Insert|Delete|Truncate target table option",
		harmless: "Reject file directory|Reject filename|Target load type|Merge File Directory|Merge File Name|" +
			"Merge Command",
		fixed: "Merge Type=No Merge",
	},
	kindFilter: {honoured: "Filter Condition"},
	kindSorter: {
		honoured: "Case Sensitive|Distinct|Null Treated Low|Transformation Scope", harmless: "Sorter Cache Size|Work Directory",
		fixed: "Partitioning=Order records for individual partitions",
	},
	kindAggregator: {
		honoured: "Sorted Input|Transformation Scope",
		harmless: "Aggregator Data Cache Size|Aggregator Index Cache Size",
	},
	kindJoiner: {
		honoured: "Case Sensitive String Comparison|Join Condition|Join Type|Sorted Input|Transformation Scope|" +
			"Null ordering in master|Null ordering in detail|Master Sort Order",
		harmless: "Joiner Data Cache Size|Joiner Index Cache Size",
	},
	kindLookup: {
		honoured: fileNotation + "Lookup Sql Override|Lookup table name|Lookup Source Filter|Lookup caching enabled|" +
			"Lookup policy on multiple match|Lookup condition|Connection Information|Source Type|" +
			"Case Sensitive String Comparison|Null ordering|Lookup cache persistent|Re-cache from lookup source|" +
			"Lookup source file directory|Lookup source filename|Lookup source filetype",
		// Some of these act only on a dynamic or persistent cache, which is a reason by itself.
		harmless: "Recache if Stale|Lookup cache directory name|Lookup cache initialize|Lookup Data Cache Size|" +
			"Lookup Index Cache Size|Synchronize Dynamic Cache|Output Old Value On Update|" +
			"Update Dynamic Cache Condition|Cache File Name Prefix|Insert Else Update|Update Else Insert|" +
			"Sorted Input|Lookup source is static|Pre-build lookup cache|Subsecond Precision",
	},
	kindRank: {
		honoured: "Top/Bottom|Number of Ranks|Case Sensitive String Comparison|Transformation Scope",
		harmless: "Rank Data Cache Size|Rank Index Cache Size",
	},
	kindUnion: {
		harmless: "Language|Module Identifier|Class Name|Function Identifier|Runtime Location|Inputs Must Block|" +
			"Is Active|Requires Single Thread Per Partition|Preserves Data Set Boundary",
		fixed: "Transformation Scope=Row",
	},
	kindSequence: {
		honoured: "Start Value|Increment By|End Value|Current Value|Cycle|Reset",
		harmless: "Number of Cached Values|Is Current Value Shared",
	},
	kindStrategy:    {honoured: "Update Strategy Expression|Forward Rejected Rows"},
	kindNormalizer:  {honoured: "Reset|Restart"},
	kindTransaction: {honoured: "Transaction Control Condition"},
	ofLayout: {
		honoured: "CODEPAGE|DELIMITED|DELIMITERS|MULTIDELIMITERSASAND|CONSECDELIMITERSASONE|ESCAPE_CHARACTER|" +
			"KEEPESCAPECHAR|LINESEQUENTIAL|NULLCHARTYPE|NULL_CHARACTER|PADBYTES|QUOTE_CHARACTER|REPEATABLE|" +
			"ROWDELIMITER|SKIPROWS|STRIPTRAILINGBLANKS",
		harmless: "FILENAME",
	},
	ofPort: {
		honoured: "NAME|DESCRIPTION|DATATYPE|PRECISION|SCALE|PORTTYPE|DEFAULTVALUE|EXPRESSION|EXPRESSIONTYPE|GROUP|" +
			"OUTPUTGROUP|REF_FIELD|REF_SOURCE_FIELD|ISSORTKEY|SORTDIRECTION|SEQUENCE_GENERATOR_VALUE|PICTURETEXT|" +
			"FIELDNUMBER",
		harmless: "IGNORE_IN_COMPARE|IGNORE_NULL_INPUTS|EXPRESSION_DESCRIPTION|MAPPLETGROUP|REF_TRANSFORMATION|" +
			"REF_INSTANCETYPE",
	},
	ofColumn: {honoured: "Datetime Format"},
	ofSession: {
		honoured: "Parameter Filename|$Source connection value|$Target connection value|Treat source rows as|" +
			"Commit Type|Commit Interval|Enable high precision|DateTime Format String|Stop on errors|" +
			"Override tracing|SORTORDER",
		harmless: "Write Backward Compatible Session Log File|Session Log File Name|Session Log File directory|" +
			"Recovery Strategy|Java Classpath|DTM buffer size|Collect performance data|" +
			"Write performance data to repository|Session retry on deadlock|Allow Temporary View for Pushdown|" +
			"Allow Temporary Sequence for Pushdown|Allow Pushdown for User Incompatible Connections|" +
			"Number of rows to test|Reinitialize aggregate cache|Cache LOOKUP() function|Default buffer block size|" +
			"Line Sequential buffer length|Maximum Memory Allowed For Auto Memory Attributes|" +
			"Maximum Percentage of Total Memory Allowed For Auto Memory Attributes|" +
			"Additional Concurrent Pipelines for Lookup Cache Creation|Pre-build lookup cache|Optimization Level|" +
			"Log Options|Save session log by|Save session log for these runs|Session Log File Max Size|" +
			"Session Log File Max Time Period|Maximum Partial Session Log Files|" +
			"Writer Commit Statistics Log Frequency|Writer Commit Statistics Log Interval|On Stored Procedure error|" +
			"On Pre-session command task error|Enable Recovery|Error Log Type|Error Log DB Connection|" +
			"Error Log Table Name Prefix|Error Log File Directory|Error Log File Name|Log Row Data|" +
			"Log Source Row Data|Data Column Delimiter|Number of Partitions|Multiplication Factor|Is Enabled|" +
			"On Pre-Post SQL error",
		fixed: "Commit On End Of File=YES",
	},
}

const switchedOff = "|no|0|none|false|disabled"

// lists reports whether names between bars include one, in any letter case.
func lists(list, item string) bool {
	for name := range strings.SplitSeq(list, "|") {
		if strings.EqualFold(name, item) {
			return true
		}
	}
	return false
}

// accepts reports whether an attribute is known, and whether its value then is acceptable.
func (a attributes) accepts(name, value string) (isKnown, isAccepted bool) {
	for pair := range strings.SplitSeq(a.fixed, "|") {
		if fixed, only, _ := strings.Cut(pair, "="); fixed != "" && strings.EqualFold(fixed, name) {
			return true, strings.EqualFold(only, value)
		}
	}
	isKnown = name != "" && (lists(a.honoured, name) || lists(a.harmless, name))
	return isKnown, isKnown
}

// check makes a reason of each attribute that is not known to be honoured or harmless.
func (s *settings) check(kinds ...string) {
	for _, name := range s.names {
		value := s.get(name)
		isAccepted := lists(switchedOff, value)
		for _, kind := range kinds {
			if isKnown, accepted := knownAttributes[kind].accepts(name, value); isKnown {
				isAccepted = accepted
			}
		}
		if !isAccepted && value != "" {
			s.unsupported(name)
		}
	}
}
