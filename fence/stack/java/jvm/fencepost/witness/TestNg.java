package fencepost.witness;

import fencepost.channel.Channel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.testng.IMethodInstance;
import org.testng.IMethodInterceptor;
import org.testng.ITestContext;
import org.testng.ITestNGListener;
import org.testng.ITestNGMethod;
import org.testng.ITestResult;
import org.testng.SkipException;
import org.testng.TestListenerAdapter;
import org.testng.TestNG;

/** The witness for TestNG. */
final class TestNg extends Witness {
    private TestNg(Channel channel) {
        super(channel);
    }

    public static void main(String[] args) throws Exception {
        new TestNg(new Channel()).attend();
    }

    private static TestNG runner(Report report) {
        TestNG runner = new TestNG(false);
        runner.setVerbose(0);
        runner.addListener((ITestNGListener) new Listener(report));
        return runner;
    }

    @Override
    void runSuite(List<Class<?>> classes, Report report) throws ReflectiveOperationException {
        TestNG runner = runner(report);
        for (String name : channel.items("listeners")) {
            runner.addListener(Class.forName(name).asSubclass(ITestNGListener.class).getConstructor().newInstance());
        }
        if (!channel.first("groups").isEmpty()) {
            runner.setGroups(channel.first("groups"));
        }
        if (!channel.first("excludedGroups").isEmpty()) {
            runner.setExcludedGroups(channel.first("excludedGroups"));
        }
        if (channel.all("suiteFile").isEmpty()) {
            runner.setTestClasses(classes.toArray(new Class<?>[0]));
        } else {
            runner.setTestSuites(channel.all("suiteFile"));
        }
        runner.addListener((IMethodInterceptor) (methods, context) -> select(methods, report));
        runner.run();
    }

    /** Keeps the tests that the host asks for, unless they cannot run without others. */
    private static List<IMethodInstance> select(List<IMethodInstance> methods, Report report) {
        List<IMethodInstance> wanted = new ArrayList<>(methods);
        wanted.removeIf(instance -> !report.wants(nameOf(instance.getMethod())));
        boolean dependent = wanted.stream().map(IMethodInstance::getMethod)
                .anyMatch(method -> method.getMethodsDependedUpon().length + method.getGroupsDependedUpon().length > 0);
        return dependent ? methods : wanted;
    }

    @Override
    void runCanary(Class<?> canary, Report report) {
        Thread.currentThread().setContextClassLoader(canary.getClassLoader());
        TestNG runner = runner(report);
        runner.addClassLoader(canary.getClassLoader());
        runner.setTestClasses(new Class<?>[] {canary});
        runner.run();
    }

    private static String nameOf(ITestNGMethod method) {
        return method.getTestClass().getName() + "#" + method.getMethodName();
    }

    private static final class Listener extends TestListenerAdapter {
        private final Report report;
        private final Map<ITestResult, Report.Entry> entries = new ConcurrentHashMap<>();

        Listener(Report report) {
            this.report = report;
        }

        private Report.Entry entry(ITestResult result) {
            return entries.computeIfAbsent(result, key -> report.add(nameOf(key.getMethod()), ""));
        }

        @Override
        public void onStart(ITestContext context) {
            context.getExcludedMethods().stream().filter(method -> method.getTestClass() != null).map(TestNg::nameOf).forEach(report::excluded);
            Arrays.stream(context.getAllTestMethods()).map(TestNg::nameOf).filter(report::wants).forEach(report::expected);
        }

        @Override
        public void onTestStart(ITestResult result) {
            entry(result).started();
        }

        @Override
        public void onTestSuccess(ITestResult result) {
            entry(result).passed();
        }

        @Override
        public void onTestFailure(ITestResult result) {
            entry(result).failed(result.getThrowable());
        }

        @Override
        public void onTestFailedButWithinSuccessPercentage(ITestResult result) {
            entry(result).passed();
        }

        /** TestNG also says "skipped" of a test that another's failure kept from running. */
        @Override
        public void onTestSkipped(ITestResult result) {
            if (result.getThrowable() instanceof SkipException) {
                entry(result).aborted(result.getThrowable());
            } else {
                entry(result).failed(result.getThrowable());
            }
        }

        @Override
        public void onConfigurationFailure(ITestResult result) {
            report.failedAsAWhole(result.getTestClass().getName(), result.getThrowable());
        }
    }
}
