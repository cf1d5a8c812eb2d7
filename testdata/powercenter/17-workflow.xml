<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE POWERMART SYSTEM "powrmart.dtd">
<!-- Three sessions, listed in another order than their links, each read what the one before wrote. One lies in a worklet. -->
<POWERMART>
<REPOSITORY NAME="Demo">
<FOLDER NAME="Shop">
  <SOURCE NAME="lines" DATABASETYPE="Flat File">
    <FLATFILE CODEPAGE="UTF-8" DELIMITED="YES" DELIMITERS="," QUOTE_CHARACTER="NONE"/>
    <SOURCEFIELD NAME="text" DATATYPE="string" PRECISION="40"/>
  </SOURCE>
  <TARGET NAME="stamped" DATABASETYPE="Flat File">
    <FLATFILE CODEPAGE="UTF-8" DELIMITED="YES" DELIMITERS="," QUOTE_CHARACTER="NONE"/>
    <TARGETFIELD NAME="text" DATATYPE="string" PRECISION="40"/>
  </TARGET>
  <MAPPING NAME="m_stamp" ISVALID="YES">
    <TRANSFORMATION NAME="SQ" TYPE="Source Qualifier">
      <TRANSFORMFIELD NAME="text" DATATYPE="string" PRECISION="40" PORTTYPE="INPUT/OUTPUT"/>
    </TRANSFORMATION>
    <TRANSFORMATION NAME="stamp" TYPE="Expression">
      <TRANSFORMFIELD NAME="old" DATATYPE="string" PRECISION="40" PORTTYPE="INPUT"/>
      <TRANSFORMFIELD NAME="text" DATATYPE="string" PRECISION="40" PORTTYPE="OUTPUT" EXPRESSION="IIF(old = $$Fail, ABORT('told to'), old || ' ' || $PMSessionName)" DEFAULTVALUE="ERROR('transformation error')"/>
    </TRANSFORMATION>
    <INSTANCE NAME="lines" TYPE="SOURCE" TRANSFORMATION_NAME="lines" TRANSFORMATION_TYPE="Source Definition"/>
    <INSTANCE NAME="SQ" TYPE="TRANSFORMATION" TRANSFORMATION_NAME="SQ" TRANSFORMATION_TYPE="Source Qualifier"/>
    <INSTANCE NAME="stamp" TYPE="TRANSFORMATION" TRANSFORMATION_NAME="stamp" TRANSFORMATION_TYPE="Expression"/>
    <INSTANCE NAME="stamped" TYPE="TARGET" TRANSFORMATION_NAME="stamped" TRANSFORMATION_TYPE="Target Definition"/>
    <CONNECTOR FROMINSTANCE="lines" FROMINSTANCETYPE="Source Definition" FROMFIELD="text" TOINSTANCE="SQ" TOINSTANCETYPE="Source Qualifier" TOFIELD="text"/>
    <CONNECTOR FROMINSTANCE="SQ" FROMINSTANCETYPE="Source Qualifier" FROMFIELD="text" TOINSTANCE="stamp" TOINSTANCETYPE="Expression" TOFIELD="old"/>
    <CONNECTOR FROMINSTANCE="stamp" FROMINSTANCETYPE="Expression" FROMFIELD="text" TOINSTANCE="stamped" TOINSTANCETYPE="Target Definition" TOFIELD="text"/>
    <MAPPINGVARIABLE NAME="$$Fail" DATATYPE="string" PRECISION="40" ISPARAM="YES"/>
  </MAPPING>
  <WORKLET NAME="wl_middle">
    <SESSION NAME="s_two" MAPPINGNAME="m_stamp" ISVALID="YES" SORTORDER="Binary">
      <SESSIONEXTENSION SINSTANCENAME="lines" TRANSFORMATIONTYPE="Source Definition" SUBTYPE="File Reader">
        <ATTRIBUTE NAME="Input Type" VALUE="File"/>
        <ATTRIBUTE NAME="Source filetype" VALUE="Direct"/>
        <ATTRIBUTE NAME="Source file directory" VALUE="$PMSourceFileDir\"/>
        <ATTRIBUTE NAME="Source filename" VALUE="one.txt"/>
      </SESSIONEXTENSION>
      <SESSIONEXTENSION SINSTANCENAME="stamped" TRANSFORMATIONTYPE="Target Definition" SUBTYPE="File Writer">
        <ATTRIBUTE NAME="Output file directory" VALUE="$PMTargetFileDir\"/>
        <ATTRIBUTE NAME="Output filename" VALUE="two.txt"/>
      </SESSIONEXTENSION>
    </SESSION>
    <TASKINSTANCE NAME="Start" TASKNAME="Start" TASKTYPE="Start" ISENABLED="YES"/>
    <TASKINSTANCE NAME="s_two" TASKNAME="s_two" TASKTYPE="Session" ISENABLED="YES"/>
    <WORKFLOWLINK FROMTASK="Start" TOTASK="s_two"/>
  </WORKLET>
  <WORKFLOW NAME="wf_stamp">
    <SESSION NAME="s_three" MAPPINGNAME="m_stamp" ISVALID="YES" SORTORDER="Binary">
      <SESSIONEXTENSION SINSTANCENAME="lines" TRANSFORMATIONTYPE="Source Definition" SUBTYPE="File Reader">
        <ATTRIBUTE NAME="Input Type" VALUE="File"/>
        <ATTRIBUTE NAME="Source filetype" VALUE="Direct"/>
        <ATTRIBUTE NAME="Source file directory" VALUE="$PMSourceFileDir\"/>
        <ATTRIBUTE NAME="Source filename" VALUE="two.txt"/>
      </SESSIONEXTENSION>
      <SESSIONEXTENSION SINSTANCENAME="stamped" TRANSFORMATIONTYPE="Target Definition" SUBTYPE="File Writer">
        <ATTRIBUTE NAME="Output file directory" VALUE="$PMTargetFileDir\"/>
        <ATTRIBUTE NAME="Output filename" VALUE="three.txt"/>
      </SESSIONEXTENSION>
    </SESSION>
    <SESSION NAME="s_one" MAPPINGNAME="m_stamp" ISVALID="YES" SORTORDER="Binary">
      <SESSIONEXTENSION SINSTANCENAME="lines" TRANSFORMATIONTYPE="Source Definition" SUBTYPE="File Reader">
        <ATTRIBUTE NAME="Input Type" VALUE="File"/>
        <ATTRIBUTE NAME="Source filetype" VALUE="Direct"/>
        <ATTRIBUTE NAME="Source file directory" VALUE="$PMSourceFileDir\"/>
        <ATTRIBUTE NAME="Source filename" VALUE="start.txt"/>
      </SESSIONEXTENSION>
      <SESSIONEXTENSION SINSTANCENAME="stamped" TRANSFORMATIONTYPE="Target Definition" SUBTYPE="File Writer">
        <ATTRIBUTE NAME="Output file directory" VALUE="$PMTargetFileDir\"/>
        <ATTRIBUTE NAME="Output filename" VALUE="one.txt"/>
      </SESSIONEXTENSION>
    </SESSION>
    <TASK NAME="tell" TYPE="Email"/>
    <TASK NAME="publish" TYPE="Command">
      <VALUEPAIR NAME="Command1" VALUE="touch published; upload etl/hunter2@files"/>
    </TASK>
    <TASKINSTANCE NAME="publish" TASKNAME="publish" TASKTYPE="Command" ISENABLED="YES"/>
    <TASKINSTANCE NAME="s_three" TASKNAME="s_three" TASKTYPE="Session" ISENABLED="YES"/>
    <TASKINSTANCE NAME="tell" TASKNAME="tell" TASKTYPE="Email" ISENABLED="YES"/>
    <TASKINSTANCE NAME="wl_middle" TASKNAME="wl_middle" TASKTYPE="Worklet" ISENABLED="YES"/>
    <TASKINSTANCE NAME="s_one" TASKNAME="s_one" TASKTYPE="Session" ISENABLED="YES"/>
    <TASKINSTANCE NAME="Start" TASKNAME="Start" TASKTYPE="Start" ISENABLED="YES"/>
    <WORKFLOWLINK FROMTASK="s_three" TOTASK="publish"/>
    <WORKFLOWLINK FROMTASK="wl_middle" TOTASK="s_three" CONDITION="$wl_middle.Status = SUCCEEDED"/>
    <WORKFLOWLINK FROMTASK="s_one" TOTASK="tell" CONDITION="$s_one.Status = FAILED"/>
    <WORKFLOWLINK FROMTASK="s_one" TOTASK="wl_middle" CONDITION="$s_one.Status = Succeeded"/>
    <WORKFLOWLINK FROMTASK="Start" TOTASK="s_one"/>
  </WORKFLOW>
</FOLDER>
</REPOSITORY>
</POWERMART>
