<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE POWERMART SYSTEM "powrmart.dtd">
<!-- Expressions with line ends, comments, every way to write "differs", missing branches, service variables and default values. -->
<POWERMART>
<REPOSITORY NAME="Demo">
<FOLDER NAME="Shop">
  <SOURCE NAME="words" DATABASETYPE="Flat File">
    <FLATFILE CODEPAGE="UTF-8" DELIMITED="YES" DELIMITERS="," QUOTE_CHARACTER="NONE"/>
    <SOURCEFIELD NAME="word" DATATYPE="string" PRECISION="10"/>
    <SOURCEFIELD NAME="length" DATATYPE="number" PRECISION="3"/>
    <SOURCEFIELD NAME="day" DATATYPE="string" PRECISION="10"/>
  </SOURCE>
  <TARGET NAME="results" DATABASETYPE="Flat File">
    <FLATFILE CODEPAGE="UTF-8" DELIMITED="YES" DELIMITERS="," QUOTE_CHARACTER="NONE"/>
    <TABLEATTRIBUTE NAME="Datetime Format" VALUE="A  10 yyyy-mm-dd"/>
    <TARGETFIELD NAME="differs" DATATYPE="number" PRECISION="1"/>
    <TARGETFIELD NAME="no_else" DATATYPE="string" PRECISION="5"/>
    <TARGETFIELD NAME="no_default" DATATYPE="string" PRECISION="5"/>
    <TARGETFIELD NAME="nothing" DATATYPE="string" PRECISION="5"/>
    <TARGETFIELD NAME="names" DATATYPE="string" PRECISION="60"/>
    <TARGETFIELD NAME="day" DATATYPE="datetime" PRECISION="29" SCALE="9"/>
    <TARGETFIELD NAME="quoted" DATATYPE="string" PRECISION="30"/>
  </TARGET>
  <MAPPING NAME="m_expressions" ISVALID="YES">
    <TRANSFORMATION NAME="SQ" TYPE="Source Qualifier">
      <TRANSFORMFIELD NAME="word" DATATYPE="string" PRECISION="10" PORTTYPE="INPUT/OUTPUT"/>
      <TRANSFORMFIELD NAME="length" DATATYPE="decimal" PRECISION="3" PORTTYPE="INPUT/OUTPUT"/>
      <TRANSFORMFIELD NAME="day" DATATYPE="string" PRECISION="10" PORTTYPE="INPUT/OUTPUT"/>
    </TRANSFORMATION>
    <TRANSFORMATION NAME="compute" TYPE="Expression">
      <TRANSFORMFIELD NAME="text" DATATYPE="string" PRECISION="10" PORTTYPE="INPUT"/>
      <TRANSFORMFIELD NAME="length" DATATYPE="decimal" PRECISION="3" PORTTYPE="INPUT"/>
      <TRANSFORMFIELD NAME="sysdate_text" DATATYPE="string" PRECISION="10" PORTTYPE="INPUT"/>
      <TRANSFORMFIELD NAME="differs" DATATYPE="integer" PRECISION="10" PORTTYPE="OUTPUT" EXPRESSION="-- it's text, so&#xD;&#xA;length(text) != length&#xD;&#xA;and length &lt;&gt; 0 AND length ^= 1 -- the end" DEFAULTVALUE="ERROR('transformation error')"/>
      <TRANSFORMFIELD NAME="no_else" DATATYPE="string" PRECISION="5" PORTTYPE="OUTPUT" EXPRESSION="iif(length &gt; 2, 'text')" DEFAULTVALUE="ERROR('transformation error')"/>
      <TRANSFORMFIELD NAME="no_default" DATATYPE="string" PRECISION="5" PORTTYPE="OUTPUT" EXPRESSION="decode(text, 'one', '1')" DEFAULTVALUE="ERROR('transformation error')"/>
      <TRANSFORMFIELD NAME="nothing" DATATYPE="string" PRECISION="5" PORTTYPE="OUTPUT" EXPRESSION="-- only a comment" DEFAULTVALUE="ERROR('transformation error')"/>
      <TRANSFORMFIELD NAME="names" DATATYPE="string" PRECISION="60" PORTTYPE="OUTPUT" EXPRESSION="$PMwords@TableName || ' ' || $PMMappingName || ' ' || $PMFolderName" DEFAULTVALUE="ERROR('transformation error')"/>
      <TRANSFORMFIELD NAME="day" DATATYPE="date/time" PRECISION="29" SCALE="9" PORTTYPE="OUTPUT" EXPRESSION="TO_DATE(sysdate_text, 'YYYYMMDD')" DEFAULTVALUE="TO_DATE('19991231', 'YYYYMMDD')"/>
      <TRANSFORMFIELD NAME="quoted" DATATYPE="string" PRECISION="30" PORTTYPE="OUTPUT" EXPRESSION="'run $$Run, not $$Other'" DEFAULTVALUE="ERROR('transformation error')"/>
    </TRANSFORMATION>
    <INSTANCE NAME="words" TYPE="SOURCE" TRANSFORMATION_NAME="words" TRANSFORMATION_TYPE="Source Definition"/>
    <INSTANCE NAME="SQ" TYPE="TRANSFORMATION" TRANSFORMATION_NAME="SQ" TRANSFORMATION_TYPE="Source Qualifier"/>
    <INSTANCE NAME="compute" TYPE="TRANSFORMATION" TRANSFORMATION_NAME="compute" TRANSFORMATION_TYPE="Expression"/>
    <INSTANCE NAME="results" TYPE="TARGET" TRANSFORMATION_NAME="results" TRANSFORMATION_TYPE="Target Definition"/>
    <CONNECTOR FROMINSTANCE="words" FROMINSTANCETYPE="Source Definition" FROMFIELD="word" TOINSTANCE="SQ" TOINSTANCETYPE="Source Qualifier" TOFIELD="word"/>
    <CONNECTOR FROMINSTANCE="words" FROMINSTANCETYPE="Source Definition" FROMFIELD="length" TOINSTANCE="SQ" TOINSTANCETYPE="Source Qualifier" TOFIELD="length"/>
    <CONNECTOR FROMINSTANCE="words" FROMINSTANCETYPE="Source Definition" FROMFIELD="day" TOINSTANCE="SQ" TOINSTANCETYPE="Source Qualifier" TOFIELD="day"/>
    <CONNECTOR FROMINSTANCE="SQ" FROMINSTANCETYPE="Source Qualifier" FROMFIELD="word" TOINSTANCE="compute" TOINSTANCETYPE="Expression" TOFIELD="text"/>
    <CONNECTOR FROMINSTANCE="SQ" FROMINSTANCETYPE="Source Qualifier" FROMFIELD="length" TOINSTANCE="compute" TOINSTANCETYPE="Expression" TOFIELD="length"/>
    <CONNECTOR FROMINSTANCE="SQ" FROMINSTANCETYPE="Source Qualifier" FROMFIELD="day" TOINSTANCE="compute" TOINSTANCETYPE="Expression" TOFIELD="sysdate_text"/>
    <CONNECTOR FROMINSTANCE="compute" FROMINSTANCETYPE="Expression" FROMFIELD="differs" TOINSTANCE="results" TOINSTANCETYPE="Target Definition" TOFIELD="differs"/>
    <CONNECTOR FROMINSTANCE="compute" FROMINSTANCETYPE="Expression" FROMFIELD="no_else" TOINSTANCE="results" TOINSTANCETYPE="Target Definition" TOFIELD="no_else"/>
    <CONNECTOR FROMINSTANCE="compute" FROMINSTANCETYPE="Expression" FROMFIELD="no_default" TOINSTANCE="results" TOINSTANCETYPE="Target Definition" TOFIELD="no_default"/>
    <CONNECTOR FROMINSTANCE="compute" FROMINSTANCETYPE="Expression" FROMFIELD="nothing" TOINSTANCE="results" TOINSTANCETYPE="Target Definition" TOFIELD="nothing"/>
    <CONNECTOR FROMINSTANCE="compute" FROMINSTANCETYPE="Expression" FROMFIELD="names" TOINSTANCE="results" TOINSTANCETYPE="Target Definition" TOFIELD="names"/>
    <CONNECTOR FROMINSTANCE="compute" FROMINSTANCETYPE="Expression" FROMFIELD="day" TOINSTANCE="results" TOINSTANCETYPE="Target Definition" TOFIELD="day"/>
    <CONNECTOR FROMINSTANCE="compute" FROMINSTANCETYPE="Expression" FROMFIELD="quoted" TOINSTANCE="results" TOINSTANCETYPE="Target Definition" TOFIELD="quoted"/>
    <MAPPINGVARIABLE NAME="$$Run" DATATYPE="integer" PRECISION="10" DEFAULTVALUE="7" ISPARAM="YES"/>
  </MAPPING>
</FOLDER>
</REPOSITORY>
</POWERMART>
