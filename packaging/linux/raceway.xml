<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-ghc-eventlog">
    <comment>GHC eventlog</comment>
    <icon name="raceway"/>
    <glob pattern="*.eventlog"/>
    <magic><match type="string" offset="0" value="hdrbhetb"/></magic>
  </mime-type>
  <mime-type type="application/x-eden-parevents">
    <comment>Eden trace</comment>
    <icon name="raceway"/>
    <sub-class-of type="application/zip"/>
    <glob pattern="*.parevents"/>
  </mime-type>
  <mime-type type="application/x-otf2-trace">
    <comment>OTF2 trace</comment>
    <icon name="raceway"/>
    <glob pattern="*.otf2"/>
    <magic><match type="string" offset="2" value="OTF2\0"/></magic>
  </mime-type>
  <!-- OpenType fonts have this ending too. Where types share an ending, the content decides, and a font is no text. -->
  <mime-type type="application/x-otf-trace">
    <comment>OTF trace</comment>
    <icon name="raceway"/>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.otf"/>
  </mime-type>
  <mime-type type="application/x-charm-sts">
    <comment>Charm++ trace</comment>
    <icon name="raceway"/>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.sts"/>
  </mime-type>
  <!-- The weight puts profile.0.0.1 before manual pages. -->
  <mime-type type="application/x-tau-profile">
    <comment>TAU profile</comment>
    <icon name="raceway"/>
    <sub-class-of type="text/plain"/>
    <glob pattern="profile.[0-9]*.[0-9]*.[0-9]*" weight="60"/>
    <magic><match type="string" offset="1:10" value=" templated_functions"/></magic>
  </mime-type>
  <mime-type type="application/x-tau-packed-profile">
    <comment>TAU packed profile</comment>
    <icon name="raceway"/>
    <sub-class-of type="application/gzip"/>
    <glob pattern="*.ppk"/>
  </mime-type>
  <!-- Not Raceway's. Without it, every .ppk file would count as a profile. -->
  <mime-type type="application/x-putty-private-key">
    <comment>PuTTY key</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.ppk"/>
    <magic><match type="string" offset="0" value="PuTTY-User-Key-File-"/></magic>
  </mime-type>
  <mime-type type="application/x-paje-trace">
    <comment>Paje trace</comment>
    <icon name="raceway"/>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.paje"/>
    <glob pattern="paje.trace"/>
    <magic priority="60"><match type="string" offset="0:256" value="%EventDef Paje"/></magic>
  </mime-type>
</mime-info>
