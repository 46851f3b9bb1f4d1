package fencepost.extension;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import javax.tools.ToolProvider;
import org.apache.maven.RepositoryUtils;
import org.apache.maven.artifact.versioning.ComparableVersion;
import org.apache.maven.execution.MojoExecutionEvent;
import org.eclipse.aether.RepositoryException;
import org.eclipse.aether.RepositorySystem;
import org.eclipse.aether.artifact.Artifact;
import org.eclipse.aether.artifact.DefaultArtifact;
import org.eclipse.aether.collection.CollectRequest;
import org.eclipse.aether.graph.Dependency;
import org.eclipse.aether.resolution.ArtifactResult;
import org.eclipse.aether.resolution.DependencyRequest;

/**
 * The test framework of one module, picked and completed as Surefire would, with the witness that
 * is compiled against that very version.
 */
final class Runner {
    private static final String PLATFORM = "org.junit.platform:junit-platform-commons";
    private static final String JUPITER = "org.junit.jupiter:junit-jupiter-engine";
    private static final String VINTAGE = "org.junit.vintage:junit-vintage-engine";
    private static final String JUNIT = "junit:junit";
    private static final String TESTNG = "org.testng:testng";

    private final MojoExecutionEvent event;
    private final RepositorySystem resolver;
    private final Map<String, Artifact> artifacts = new LinkedHashMap<>();
    private final List<String> added = new ArrayList<>();
    private final String framework;
    private final File classes;

    Runner(MojoExecutionEvent event, RepositorySystem resolver, String folder) throws RepositoryException {
        this.event = event;
        this.resolver = resolver;
        event.getProject().getArtifacts().forEach(artifact -> keep(RepositoryUtils.toArtifact(artifact)));
        if (artifacts.containsKey(PLATFORM)) {
            framework = "Platform";
            completePlatform();
        } else if (artifacts.containsKey(TESTNG)) {
            framework = "TestNg";
        } else {
            framework = artifacts.containsKey(JUNIT) && !version(JUNIT).startsWith("3.") ? "JUnit4" : "";
        }
        classes = new File(folder, String.join("-", framework, version(PLATFORM), version(JUPITER), version(VINTAGE), version(JUNIT), version(TESTNG)));
    }

    private boolean keep(Artifact artifact) {
        return artifacts.putIfAbsent(artifact.getGroupId() + ":" + artifact.getArtifactId(), artifact) == null;
    }

    private String version(String name) {
        return artifacts.containsKey(name) ? artifacts.get(name).getBaseVersion() : "";
    }

    private void completePlatform() throws RepositoryException {
        for (org.apache.maven.model.Dependency own : event.getExecution().getPlugin().getDependencies()) {
            if (own.getArtifactId().endsWith("-engine")) {
                add(own.getGroupId() + ":" + own.getArtifactId(), own.getVersion());
            }
        }
        String api = version("org.junit.jupiter:junit-jupiter-api");
        boolean lacksEngine = added.isEmpty() && !api.isEmpty() && !artifacts.containsKey(JUPITER);
        if (lacksEngine) {
            add(JUPITER, api);
        }
        // From 3.6, Surefire runs JUnit 4's tests wherever it finds that library.
        boolean runsAll = new ComparableVersion(event.getExecution().getVersion()).compareTo(new ComparableVersion("3.6.0-alpha")) >= 0;
        if (artifacts.containsKey(JUNIT) && !api.isEmpty() && (lacksEngine || runsAll)) {
            add(VINTAGE, api);
        }
        add("org.junit.platform:junit-platform-launcher", version(PLATFORM));
    }

    private void add(String name, String version) throws RepositoryException {
        if (artifacts.containsKey(name)) {
            return;
        }
        Dependency wanted = new Dependency(new DefaultArtifact(name + ":" + version), "runtime");
        CollectRequest graph = new CollectRequest(Arrays.asList(wanted), null, event.getProject().getRemoteProjectRepositories());
        DependencyRequest request = new DependencyRequest(graph, null);
        for (ArtifactResult found : resolver.resolveDependencies(event.getSession().getRepositorySession(), request).getArtifactResults()) {
            if (keep(found.getArtifact())) {
                added.add(found.getArtifact().getFile().getPath());
            }
        }
    }

    /** Returns the name of the witness's class for this framework, or nothing if it has none. */
    String framework() {
        return framework;
    }

    /** Returns the styles of test that the framework runs. */
    List<String> engines() {
        List<String> engines = new ArrayList<>();
        if (artifacts.containsKey(JUPITER)) {
            engines.add("Jupiter");
        }
        if (artifacts.containsKey(VINTAGE) || "JUnit4".equals(framework)) {
            engines.add("Vintage");
        }
        if ("TestNg".equals(framework)) {
            engines.add("Testng");
        }
        return engines;
    }

    /** Adds to a module's class path. The witness goes after the tests and before the code under test. */
    List<String> complete(List<String> own) {
        List<String> classpath = new ArrayList<>(own);
        classpath.add(1, classes.getPath());
        classpath.addAll(added);
        return classpath;
    }

    void compile(String sources) throws IOException {
        if (framework.isEmpty() || !classes.mkdirs()) {
            return;
        }
        String jars = artifacts.values().stream().filter(artifact -> artifact.getFile() != null)
                .map(artifact -> artifact.getFile().getPath()).collect(Collectors.joining(":"));
        List<String> arguments = new ArrayList<>(Arrays.asList("-proc:none", "-nowarn", "-d", classes.getPath(), "-cp", jars,
                "-sourcepath", sources, sources + "/fencepost/witness/" + framework + ".java"));
        for (String engine : engines()) {
            arguments.add(sources + "/fencepost/witness/Canary" + engine + ".java");
        }
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        if (ToolProvider.getSystemJavaCompiler().run(null, errors, errors, arguments.toArray(new String[0])) != 0) {
            throw new IOException("this version of the test framework is not supported\n" + errors);
        }
    }
}
