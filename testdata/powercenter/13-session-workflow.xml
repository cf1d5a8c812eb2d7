<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE POWERMART SYSTEM "powrmart.dtd">
<!-- The session puts a file in place of a table and changes the SQL. Its second use in the workflow changes it again. -->
<POWERMART>
<REPOSITORY NAME="Demo">
<FOLDER NAME="Shop">
  <CONFIG NAME="default_session_config">
    <ATTRIBUTE NAME="Stop on errors" VALUE="0"/>
    <ATTRIBUTE NAME="Constraint based load ordering" VALUE="NO"/>
    <ATTRIBUTE NAME="On Pre-Post SQL error" VALUE="Stop"/>
  </CONFIG>
  <SESSION NAME="s_staff" MAPPINGNAME="m_staff" ISVALID="YES" SORTORDER="Binary" REUSABLE="YES">
    <SESSTRANSFORMATIONINST SINSTANCENAME="staff" TRANSFORMATIONTYPE="Source Definition">
      <ATTRIBUTE NAME="Owner Name" VALUE="main"/>
    </SESSTRANSFORMATIONINST>
    <SESSTRANSFORMATIONINST SINSTANCENAME="SQ" TRANSFORMATIONTYPE="Source Qualifier">
      <PARTITION NAME="Partition #1"/>
      <ATTRIBUTE NAME="Source Filter" VALUE="staff.id &gt; 1 -- not the first"/>
      <ATTRIBUTE NAME="Number Of Sorted Ports" VALUE="1"/>
    </SESSTRANSFORMATIONINST>
    <SESSTRANSFORMATIONINST SINSTANCENAME="staff_copy" TRANSFORMATIONTYPE="Target Definition">
      <FLATFILE CODEPAGE="UTF-8" DELIMITED="NO" DELIMITERS="," QUOTE_CHARACTER="NONE" NULL_CHARACTER="?" REPEATABLE="YES"/>
    </SESSTRANSFORMATIONINST>
    <CONFIGREFERENCE REFOBJECTNAME="default_session_config"/>
    <SESSIONEXTENSION SINSTANCENAME="SQ" TRANSFORMATIONTYPE="Source Qualifier" SUBTYPE="Relational Reader">
      <CONNECTIONREFERENCE CONNECTIONTYPE="Relational" VARIABLE="$DBConnection_HR"/>
    </SESSIONEXTENSION>
    <SESSIONEXTENSION SINSTANCENAME="staff_copy" TRANSFORMATIONTYPE="Target Definition" SUBTYPE="File Writer">
      <ATTRIBUTE NAME="Output file directory" VALUE="C:\Exports\"/>
      <ATTRIBUTE NAME="Output filename" VALUE="staff.txt"/>
      <ATTRIBUTE NAME="Header Options" VALUE="Output Field Names"/>
    </SESSIONEXTENSION>
    <ATTRIBUTE NAME="Incremental Aggregation" VALUE="NO"/>
    <ATTRIBUTE NAME="Pushdown Optimization" VALUE="None"/>
    <ATTRIBUTE NAME="Commit On End Of File" VALUE="YES"/>
  </SESSION>
  <WORKFLOW NAME="wf_staff">
    <TASKINSTANCE NAME="Start" TASKNAME="Start" TASKTYPE="Start" ISENABLED="YES"/>
    <TASKINSTANCE NAME="s_staff" TASKNAME="s_staff" TASKTYPE="Session" ISENABLED="YES"/>
    <TASKINSTANCE NAME="s_first" TASKNAME="s_staff" TASKTYPE="Session" ISENABLED="YES">
      <SESSTRANSFORMATIONINST SINSTANCENAME="SQ" TRANSFORMATIONTYPE="Source Qualifier">
        <ATTRIBUTE NAME="Source Filter" VALUE="id = 1"/>
      </SESSTRANSFORMATIONINST>
      <SESSIONEXTENSION SINSTANCENAME="staff_copy" TRANSFORMATIONTYPE="Target Definition" SUBTYPE="File Writer">
        <ATTRIBUTE NAME="Output file directory" VALUE="C:\Exports\"/>
        <ATTRIBUTE NAME="Output filename" VALUE="first.txt"/>
        <ATTRIBUTE NAME="Header Options" VALUE="No Header"/>
      </SESSIONEXTENSION>
    </TASKINSTANCE>
    <WORKFLOWLINK FROMTASK="Start" TOTASK="s_staff"/>
    <WORKFLOWLINK FROMTASK="s_staff" TOTASK="s_first"/>
  </WORKFLOW>
</FOLDER>
</REPOSITORY>
</POWERMART>
