package fencepost.witness;

import fencepost.channel.Channel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** The witness for the JUnit Platform: JUnit 5 and 6, and whatever else has an engine. */
final class Platform extends Witness {
    private static final Pattern INVOCATION = Pattern.compile(":#(\\d+)]");

    private Launcher launcher;

    private Platform(Channel channel) {
        super(channel);
    }

    public static void main(String[] args) throws Exception {
        new Platform(new Channel()).attend();
    }

    private LauncherDiscoveryRequestBuilder request(List<Class<?>> classes) {
        LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request().configurationParameters(channel.pairs("parameter"));
        classes.forEach(type -> request.selectors(DiscoverySelectors.selectClass(type)));
        return request;
    }

    @Override
    void runSuite(List<Class<?>> classes, Report report) {
        List<PostDiscoveryFilter> tags = new ArrayList<>();
        if (!channel.items("groups").isEmpty()) {
            tags.add(TagFilter.includeTags(channel.items("groups")));
        }
        if (!channel.items("excludedGroups").isEmpty()) {
            tags.add(TagFilter.excludeTags(channel.items("excludedGroups")));
        }
        PostDiscoveryFilter filter = test -> {
            Optional<String> name = methodOf(test);
            boolean tagged = tags.stream().allMatch(tag -> tag.apply(test).included());
            if (!tagged) {
                name.ifPresent(report::excluded);
            }
            return FilterResult.includedIf(tagged && name.map(report::wants).orElse(true));
        };
        LauncherDiscoveryRequestBuilder request = request(classes).filters(filter);
        if (!channel.all("includeEngine").isEmpty()) {
            request.filters(EngineFilter.includeEngines(channel.all("includeEngine")));
        }
        if (!channel.all("excludeEngine").isEmpty()) {
            request.filters(EngineFilter.excludeEngines(channel.all("excludeEngine")));
        }
        launcher = LauncherFactory.create();
        launcher.execute(request.build(), new Listener(report));
    }

    @Override
    void runCanary(Class<?> canary, Report report) {
        Thread.currentThread().setContextClassLoader(canary.getClassLoader());
        launcher.execute(request(Arrays.asList(canary)).build(), new Listener(report));
    }

    private static Optional<String> methodOf(TestDescriptor test) {
        return methodOf(test.getSource());
    }

    private static Optional<String> methodOf(Optional<TestSource> source) {
        return source.filter(MethodSource.class::isInstance).map(MethodSource.class::cast)
                .map(method -> method.getClassName() + "#" + method.getMethodName());
    }

    private static final class Listener implements TestExecutionListener {
        private final Report report;
        private final Map<String, Report.Entry> entries = new ConcurrentHashMap<>();
        private TestPlan plan;

        Listener(Report report) {
            this.report = report;
        }

        @Override
        public void testPlanExecutionStarted(TestPlan started) {
            plan = started;
            plan.getRoots().forEach(root -> plan.getDescendants(root).forEach(this::dynamicTestRegistered));
        }

        /** Names a test for the outermost method that it comes from, since a factory may point its tests anywhere. */
        @Override
        public void dynamicTestRegistered(TestIdentifier test) {
            String method = null;
            String owner = "";
            for (TestIdentifier above = test; above != null; above = plan.getParent(above).orElse(null)) {
                method = methodOf(above.getSource()).orElse(method);
                owner = owner.isEmpty() ? classOf(above) : owner;
            }
            if (method == null && !test.isTest()) {
                return;
            }
            StringBuilder name = new StringBuilder();
            for (Matcher index = INVOCATION.matcher(test.getUniqueId()); index.find();) {
                name.append('[').append(index.group(1)).append(']');
            }
            if (test.getUniqueId().startsWith("[engine:junit-vintage]") && test.getDisplayName().indexOf('[') > 0) {
                name.append(test.getDisplayName().substring(test.getDisplayName().indexOf('[')));
            }
            entries.put(test.getUniqueId(), report.add(method == null ? owner + "#" + test.getDisplayName() : method, name.toString()));
        }

        private static String classOf(TestIdentifier test) {
            return test.getSource().filter(ClassSource.class::isInstance).map(source -> ((ClassSource) source).getClassName()).orElse("");
        }

        private void each(TestIdentifier top, Consumer<Report.Entry> action) {
            List<TestIdentifier> tests = new ArrayList<>(Arrays.asList(top));
            // A test with cases answers for itself; they have had their own say.
            if (!entries.containsKey(top.getUniqueId())) {
                tests.addAll(plan.getDescendants(top));
            }
            tests.stream().map(TestIdentifier::getUniqueId).filter(entries::containsKey).map(entries::get).forEach(action);
        }

        @Override
        public void executionSkipped(TestIdentifier test, String reason) {
            each(test, entry -> entry.disabled(String.valueOf(reason)));
            report.excluded(classOf(test));
        }

        @Override
        public void executionStarted(TestIdentifier test) {
            if (entries.containsKey(test.getUniqueId())) {
                each(test, Report.Entry::started);
            }
        }

        @Override
        public void executionFinished(TestIdentifier test, TestExecutionResult result) {
            Throwable cause = result.getThrowable().orElse(null);
            boolean isTest = entries.containsKey(test.getUniqueId());
            if (result.getStatus() == TestExecutionResult.Status.ABORTED) {
                each(test, entry -> entry.aborted(cause));
            } else if (result.getStatus() == TestExecutionResult.Status.FAILED) {
                each(test, entry -> entry.failed(cause));
                if (!isTest && plan.getChildren(test).isEmpty() || "initializationError".equals(test.getDisplayName())) {
                    report.failedAsAWhole(classOf(test).isEmpty() ? test.getDisplayName() : classOf(test), cause);
                }
            } else if (isTest) {
                each(test, Report.Entry::passed);
            }
        }
    }
}
