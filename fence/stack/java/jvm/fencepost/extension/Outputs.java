package fencepost.extension;

import fencepost.channel.Channel;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.project.MavenProject;

/**
 * Looks at compiled classes, before any has run, for the ways in which the code under test can
 * take the place of what the tests rely on. A source file's name and folder say too little about
 * that. Classes go by the names that class files use.
 */
final class Outputs {
    private static final String SUFFIX = ".class";

    private final Channel channel;
    private final Plan plan;
    private final List<String> classpath;
    private final Map<String, ClassFile> product = new TreeMap<>();
    private final Map<String, ClassFile> tests = new TreeMap<>();

    Outputs(Channel channel, Plan plan, List<String> classpath) {
        this.channel = channel;
        this.plan = plan;
        this.classpath = classpath;
    }

    void describe(MavenSession session, MavenProject project) throws IOException {
        Set<String> folders = session.getProjects().stream().map(each -> each.getBuild().getOutputDirectory()).collect(Collectors.toSet());
        List<URL> jars = new ArrayList<>();
        for (String entry : classpath) {
            List<String> names = classesIn(entry);
            names.forEach(this::noteShadow);
            if (folders.contains(entry)) {
                read(entry, names, product);
                plan.add("output", entry);
                noteServices(entry);
            } else if (entry.equals(project.getBuild().getTestOutputDirectory())) {
                read(entry, names, tests);
            } else if (entry.endsWith(".jar")) {
                jars.add(new File(entry).toURI().toURL());
            }
        }
        product.forEach((name, file) -> {
            if (file.mentions("equals")) {
                plan.add("comparable", name + " " + file.sourceFile());
            }
        });
        try (URLClassLoader libraries = new URLClassLoader(jars.toArray(new URL[0]), ClassLoader.getSystemClassLoader().getParent())) {
            Map<String, Set<String>> statics = new HashMap<>();
            tests.forEach((test, file) -> file.calls().forEach((owner, methods) -> {
                methods.stream().filter(channel.all("assertion")::contains).forEach(method -> noteAssertion(test, owner, method));
                if (product.containsKey(owner) && packageOf(owner).equals(packageOf(test))) {
                    for (String imported : channel.all("wildcard")) {
                        String other = imported + "." + owner.substring(packageOf(owner).length());
                        if (statics.computeIfAbsent(other, name -> staticMethods(name, libraries)).containsAll(methods)) {
                            plan.add("namesake", String.join(" ", owner, product.get(owner).sourceFile(), test, other));
                        }
                    }
                }
            }));
        }
    }

    private static List<String> classesIn(String entry) throws IOException {
        Path root = Paths.get(entry);
        if (Files.isDirectory(root)) {
            try (Stream<Path> files = Files.walk(root, FileVisitOption.FOLLOW_LINKS)) {
                return classesAmong(files.filter(Files::isRegularFile).map(file -> root.relativize(file).toString()));
            }
        }
        if (!entry.endsWith(".jar") || !Files.isRegularFile(root)) {
            return new ArrayList<>();
        }
        try (ZipFile jar = new ZipFile(entry)) {
            return classesAmong(jar.stream().map(ZipEntry::getName));
        }
    }

    private static List<String> classesAmong(Stream<String> files) {
        return files.filter(file -> file.endsWith(SUFFIX) && !file.endsWith("-info" + SUFFIX))
                .map(file -> file.substring(0, file.length() - SUFFIX.length())).collect(Collectors.toList());
    }

    private static void read(String folder, List<String> names, Map<String, ClassFile> into) throws IOException {
        for (String name : names) {
            into.putIfAbsent(name, new ClassFile(Paths.get(folder, name + SUFFIX)));
        }
    }

    private static String packageOf(String name) {
        return name.substring(0, name.lastIndexOf('/') + 1);
    }

    /** Tells of a class that one earlier on the class path hides. */
    private void noteShadow(String name) {
        ClassFile earlier = tests.getOrDefault(name, product.get(name));
        if (earlier != null) {
            plan.add("shadow", name + " " + earlier.sourceFile());
        }
    }

    private void noteServices(String folder) {
        String[] services = new File(folder, "META-INF/services").list();
        for (String service : services == null ? new String[0] : services) {
            plan.add("service", service);
        }
    }

    /** Tells of each class under test that a test's call of an assertion may go to, also by inheritance. */
    private void noteAssertion(String test, String owner, String method) {
        ClassFile file = tests.getOrDefault(owner, product.get(owner));
        if (file != null) {
            if (!tests.containsKey(owner) && file.mentions(method)) {
                plan.add("assertion", String.join(" ", owner, method, test));
            }
            file.supertypes.stream().filter(above -> above != null).forEach(above -> noteAssertion(test, above, method));
        }
    }

    private static Set<String> staticMethods(String name, ClassLoader libraries) {
        try {
            return Arrays.stream(Class.forName(name, false, libraries).getMethods())
                    .filter(method -> Modifier.isStatic(method.getModifiers())).map(Method::getName).collect(Collectors.toSet());
        } catch (ClassNotFoundException | LinkageError e) {
            return new HashSet<>();
        }
    }
}
