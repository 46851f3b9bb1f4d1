<!-- Every repository is the host's proxy, which only an install can reach. -->
<settings>
  <mirrors>
    <mirror>
      <id>fencepost</id>
      <mirrorOf>external:*</mirrorOf>
      <url>http://127.0.0.1:3141</url>
    </mirror>
  </mirrors>
  <profiles>
    <!-- Maven's built-in repository has no snapshots, and the operator's may. -->
    <profile>
      <id>fencepost</id>
      <repositories>
        <repository>
          <id>fencepost-snapshots</id>
          <url>https://snapshots.invalid</url>
          <releases><enabled>false</enabled></releases>
        </repository>
      </repositories>
    </profile>
  </profiles>
  <activeProfiles>
    <activeProfile>fencepost</activeProfile>
  </activeProfiles>
</settings>
