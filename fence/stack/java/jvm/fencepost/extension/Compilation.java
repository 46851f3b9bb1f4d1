package fencepost.extension;

import fencepost.channel.Channel;
import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.maven.artifact.DependencyResolutionRequiredException;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.plugin.descriptor.MojoDescriptor;
import org.apache.maven.project.MavenProject;

/** Follows a build's steps, and tells the host what it needs to compile a script again by itself. */
final class Compilation {
    private static final String COMPILER = "maven-compiler-plugin";
    /** These are given a class path, and run nothing on it. */
    private static final List<String> READERS = Arrays.asList(
            "bnd-maven-plugin", "maven-bundle-plugin", "maven-remote-resources-plugin", "maven-resources-plugin", "maven-surefire-plugin");
    private static final List<String> SERVICES = Arrays.asList("javax.annotation.processing.Processor", "com.sun.source.util.Plugin");

    private final Channel channel;
    private volatile boolean begun;

    Compilation(Channel channel) {
        this.channel = channel;
    }

    void meet(MojoExecutionEvent event, Mojo mojo) throws ReflectiveOperationException, DependencyResolutionRequiredException {
        if (begun && mayRunProduct(event, mojo)) {
            channel.send("runsProduct");
        }
        if (!COMPILER.equals(event.getExecution().getArtifactId())) {
            return;
        }
        begun = true;
        String module = event.getProject().getBasedir().getPath();
        if (allowWarnings(mojo)) {
            channel.send("lenient", module);
        }
        if ("default-compile".equals(event.getExecution().getExecutionId())) {
            channel.send("compiler", module, "output", mojo.text("outputDirectory"));
            for (String root : mojo.texts("compileSourceRoots")) {
                channel.send("compiler", module, "root", root);
            }
            for (String option : options(event.getProject(), mojo)) {
                channel.send("compiler", module, "option", option);
            }
        }
    }

    private static boolean mayRunProduct(MojoExecutionEvent event, Mojo mojo) throws ReflectiveOperationException {
        MojoDescriptor step = event.getExecution().getMojoDescriptor();
        Map<String, ?> libraries = step.getPluginDescriptor().getArtifactMap();
        List<MavenProject> projects = event.getSession().getProjects();
        if (projects.stream().anyMatch(project -> libraries.containsKey(project.getGroupId() + ":" + project.getArtifactId()))) {
            return true;
        }
        if (COMPILER.equals(event.getExecution().getArtifactId())) {
            return !mojo.texts("annotationProcessors").isEmpty() || projects.stream().anyMatch(Compilation::extendsTheCompiler);
        }
        return step.getDependencyResolutionRequired() != null && !READERS.contains(event.getExecution().getArtifactId());
    }

    private static boolean extendsTheCompiler(MavenProject project) {
        return SERVICES.stream().anyMatch(service -> new File(project.getBuild().getOutputDirectory(), "META-INF/services/" + service).exists());
    }

    /** A blanked script must compile, whatever a linter thinks of it. The package step still asks. Returns whether that changed anything. */
    private static boolean allowWarnings(Mojo compiler) throws ReflectiveOperationException {
        boolean strict = "true".equals(compiler.text("failOnWarning"));
        compiler.set("failOnWarning", false);
        List<String> arguments = compiler.texts("compilerArgs");
        if (arguments.removeIf(argument -> "-Werror".equals(argument) || argument.startsWith("-Xplugin:ErrorProne"))) {
            compiler.set("compilerArgs", arguments);
            strict = true;
        }
        if ("-Werror".equals(compiler.text("compilerArgument"))) {
            compiler.set("compilerArgument", null);
            strict = true;
        }
        return compiler.map("compilerArguments").keySet().removeAll(Arrays.asList("Werror", "-Werror")) || strict;
    }

    /** Returns the usual options that bear on a class's bytes. The host finds out whether they were all. */
    private static List<String> options(MavenProject project, Mojo compiler)
            throws ReflectiveOperationException, DependencyResolutionRequiredException {
        List<String> options = new ArrayList<>(Arrays.asList("-cp", String.join(":", project.getCompileClasspathElements())));
        if (compiler.text("release").isEmpty()) {
            Collections.addAll(options, "-source", compiler.text("source"), "-target", compiler.text("target"));
        } else {
            Collections.addAll(options, "--release", compiler.text("release"));
        }
        if (!compiler.text("encoding").isEmpty()) {
            Collections.addAll(options, "-encoding", compiler.text("encoding"));
        }
        if ("true".equals(compiler.text("debug"))) {
            options.add(compiler.text("debuglevel").isEmpty() ? "-g" : "-g:" + compiler.text("debuglevel"));
        }
        if ("true".equals(compiler.text("parameters"))) {
            options.add("-parameters");
        }
        if ("true".equals(compiler.text("enablePreview"))) {
            options.add("--enable-preview");
        }
        compiler.texts("compilerArgs").stream().filter(argument -> !argument.startsWith("-J")).forEach(options::add);
        return options;
    }
}
