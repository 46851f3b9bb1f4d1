package fencepost.extension;

import fencepost.channel.Channel;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.project.MavenProject;
import org.codehaus.plexus.util.cli.CommandLineUtils;

/**
 * Tells the host how one execution of Surefire would run a module's tests. The classes, the class
 * path and the system properties are what Surefire's own code works out.
 */
final class Plan {
    private final Channel channel;
    private final MojoExecutionEvent event;
    private final Mojo surefire;
    private final MavenProject project;

    Plan(Channel channel, MojoExecutionEvent event, Mojo surefire) {
        this.channel = channel;
        this.event = event;
        this.surefire = surefire;
        project = event.getProject();
    }

    void send(Runner runner) throws IOException, ReflectiveOperationException {
        List<String> classpath = classpath();
        add("plan", project.getBasedir().getPath());
        add("framework", runner.framework());
        addAll("engine", runner.engines());
        addAll("class", classes());
        addAll("classpath", runner.complete(classpath));
        add("output", project.getBuild().getTestOutputDirectory());
        Path directory = project.getBasedir().toPath().resolve(oneFork(surefire.text("workingDirectory")));
        add("directory", Files.createDirectories(directory).toString());
        add("assertions", surefire.call("effectiveIsEnableAssertions").toString());
        add("isolated", String.valueOf("false".equals(surefire.text("reuseForks"))
                || surefire.text("forkMode").matches("(?i)always|pertest")));
        addAll("argument", arguments());
        addPairs("variable", surefire.map("environmentVariables"));
        addPairs("property", (Map<?, ?>) surefire.call("setupProperties"));
        add("property", "surefire.test.class.path=" + String.join(":", classpath));
        addRunnerSettings();
        new Outputs(channel, this, runner.complete(classpath)).describe(event.getSession(), project);
    }

    private void addRunnerSettings() throws IOException, ReflectiveOperationException {
        add("groups", surefire.text("groups"));
        add("excludedGroups", surefire.text("excludedGroups"));
        addAll("includeEngine", surefire.texts("includeJUnit5Engines"));
        addAll("excludeEngine", surefire.texts("excludeJUnit5Engines"));
        addAll("suiteFile", surefire.texts("suiteXmlFiles"));
        Map<?, ?> settings = surefire.map("properties");
        Properties parameters = new Properties();
        if (settings.get("configurationParameters") != null) {
            parameters.load(new StringReader(settings.get("configurationParameters").toString()));
        }
        addPairs("parameter", parameters);
        if (settings.get("listener") != null) {
            add("listeners", settings.get("listener").toString().replaceAll("\\s+", ","));
        }
    }

    private List<String> classes() throws ReflectiveOperationException {
        Mojo scan = new Mojo(surefire.call("scanForTestClasses", "scanDirectories"));
        List<String> classes = Mojo.textsOf(scan.call("getClasses", "getFiles"));
        Collections.sort(classes);
        if ("reversealphabetical".equals(surefire.text("runOrder"))) {
            Collections.reverse(classes);
        }
        return classes;
    }

    private List<String> classpath() throws ReflectiveOperationException {
        Mojo classpath = new Mojo(surefire.call("generateTestClasspath"));
        if (classpath.is("TestClassPath")) {
            classpath = new Mojo(classpath.call("toClasspath"));
        }
        return Mojo.textsOf(classpath.call("getClassPath"));
    }

    private List<String> arguments() throws IOException, ReflectiveOperationException {
        String line = oneFork(surefire.text("argLine"));
        for (String name : project.getProperties().stringPropertyNames()) {
            line = line.replace("@{" + name + "}", project.getProperties().getProperty(name));
        }
        List<String> arguments = new ArrayList<>();
        try {
            // What is left unset is the place for an agent, such as a coverage tool's, that was left out.
            Collections.addAll(arguments, CommandLineUtils.translateCommandline(line.replaceAll("[@$]\\{[^}]*}", "").replaceAll("\\s", " ")));
        } catch (Exception e) {
            throw new IOException("Surefire's argLine cannot be read: " + line, e);
        }
        return arguments;
    }

    private static String oneFork(String text) {
        return text.replaceAll("\\$\\{surefire\\.(fork|thread)Number}", "1");
    }

    void add(String name, String value) {
        channel.send("setting", project.getBasedir().getPath(), name, value);
    }

    private void addAll(String name, List<String> values) {
        values.forEach(value -> add(name, value));
    }

    private void addPairs(String name, Map<?, ?> pairs) {
        pairs.forEach((key, value) -> add(name, key + "=" + (value == null ? "" : oneFork(value.toString()))));
    }
}
