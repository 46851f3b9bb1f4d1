package fencepost.extension;

import fencepost.channel.Channel;
import java.io.IOException;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import javax.inject.Inject;
import javax.inject.Named;
import javax.inject.Singleton;
import org.apache.maven.AbstractMavenLifecycleParticipant;
import org.apache.maven.artifact.DependencyResolutionRequiredException;
import org.apache.maven.eventspy.EventSpy;
import org.apache.maven.execution.BuildSuccess;
import org.apache.maven.execution.ExecutionEvent;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.execution.MojoExecutionListener;
import org.apache.maven.model.Plugin;
import org.apache.maven.plugin.MojoExecution;
import org.apache.maven.plugin.MojoExecutionException;
import org.apache.maven.plugin.PluginIncompatibleException;
import org.apache.maven.plugin.PluginResolutionException;
import org.apache.maven.project.MavenProject;
import org.eclipse.aether.RepositoryException;
import org.eclipse.aether.RepositorySystem;

/**
 * Steers Maven from inside. In a build, it compiles the modules asked for and tells the host how
 * Surefire would have run their tests. In an install, it lets every plugin fetch what it needs.
 */
@Named("fencepost")
@Singleton
public final class Extension extends AbstractMavenLifecycleParticipant implements MojoExecutionListener, EventSpy {
    private final Channel channel;
    private final RepositorySystem resolver;
    private final Compilation compilation;
    private final boolean installing;

    @Inject
    public Extension(RepositorySystem resolver) throws IOException, NoSuchAlgorithmException {
        this.resolver = resolver;
        channel = new Channel();
        compilation = new Compilation(channel);
        installing = "install".equals(channel.first("task"));
    }

    @Override
    public void afterProjectsRead(MavenSession session) {
        if (!installing) {
            keepWantedModules(session);
        }
        for (MavenProject project : session.getProjects()) {
            for (Plugin plugin : project.getBuildPlugins()) {
                plugin.getExecutions().removeIf(execution -> channel.all("without").contains(plugin.getArtifactId())
                        || channel.all("without").contains(step(project, plugin, execution.getId())));
                plugin.flushExecutionMap();
            }
        }
    }

    private void keepWantedModules(MavenSession session) {
        Set<MavenProject> needed = new HashSet<>();
        for (MavenProject project : session.getProjects()) {
            if (isWanted(project)) {
                needed.add(project);
                needed.addAll(session.getProjectDependencyGraph().getUpstreamProjects(project, true));
            }
        }
        if (!needed.isEmpty()) {
            List<MavenProject> kept = new ArrayList<>(session.getProjects());
            kept.retainAll(needed);
            session.setProjects(kept);
        }
    }

    private boolean isWanted(MavenProject project) {
        return channel.all("module").contains(project.getBasedir().getPath());
    }

    private static String step(MavenProject project, Plugin plugin, String execution) {
        return String.join(" ", project.getId(), plugin.getKey(), execution);
    }

    @Override
    public void beforeMojoExecution(MojoExecutionEvent event) throws MojoExecutionException {
        MojoExecution execution = event.getExecution();
        Mojo mojo = new Mojo(event.getMojo());
        try {
            if (!installing) {
                compilation.meet(event, mojo);
            }
            if ("maven-surefire-plugin".equals(execution.getArtifactId()) && "test".equals(execution.getGoal())) {
                meetSurefire(event, mojo);
            }
        } catch (IOException | ReflectiveOperationException | RepositoryException | DependencyResolutionRequiredException e) {
            channel.send("unfit", e.getCause() == null ? e.toString() : e + "\n" + e.getCause());
            throw new MojoExecutionException("Fencepost could not work out how to run this module's tests", e);
        }
    }

    private void meetSurefire(MojoExecutionEvent event, Mojo surefire)
            throws IOException, ReflectiveOperationException, RepositoryException {
        if (Boolean.TRUE.equals(surefire.call("isSkipExecution"))) {
            return;
        }
        Runner runner = new Runner(event, resolver, channel.first("runners"));
        if (installing) {
            runner.compile(channel.first("sources"));
            return;
        }
        if (isWanted(event.getProject())) {
            new Plan(channel, event, surefire).send(runner);
        }
        surefire.set("skipTests", true);
    }

    @Override
    public void afterMojoExecutionSuccess(MojoExecutionEvent event) {
        // Only failures are news.
    }

    @Override
    public void afterExecutionFailure(MojoExecutionEvent event) {
        // Maven calls this for few kinds of failure; onEvent hears of all.
    }

    @Override
    public void init(Context context) {
        // The constructor has done it.
    }

    /** Tells of each step that failed though its plugin could be started. */
    @Override
    public void onEvent(Object happening) {
        if (happening instanceof ExecutionEvent && ((ExecutionEvent) happening).getType() == ExecutionEvent.Type.MojoFailed) {
            ExecutionEvent event = (ExecutionEvent) happening;
            if (cause(event.getException(), PluginResolutionException.class) == null
                    && cause(event.getException(), PluginIncompatibleException.class) == null) {
                MojoExecution execution = event.getMojoExecution();
                channel.send("failed", step(event.getProject(), execution.getPlugin(), execution.getExecutionId()));
            }
        }
    }

    @Override
    public void close() {
        // Each message is written as it is sent.
    }

    private static Throwable cause(Throwable failure, Class<? extends Throwable> kind) {
        return failure == null || kind.isInstance(failure) ? failure : cause(failure.getCause(), kind);
    }

    @Override
    public void afterSessionEnd(MavenSession session) {
        if (session.getProjects() == null || session.getProjects().isEmpty()) {
            return;
        }
        for (Throwable failure : session.getResult().getExceptions()) {
            Throwable missing = cause(failure, RepositoryException.class);
            if (missing != null) {
                channel.send("unresolved", String.valueOf(missing.getMessage()));
            }
        }
        for (MavenProject project : session.getProjects()) {
            if (!(session.getResult().getBuildSummary(project) instanceof BuildSuccess)) {
                channel.send("unbuilt", project.getBasedir().getPath());
            }
        }
        channel.send("end");
    }
}
