import { join } from 'node:path';

export interface RocketMqPorts {
  readonly nameServer: number;
  /** It also takes the port two below. */
  readonly broker: number;
  readonly replication: number;
  readonly proxy: number;
}

const mebibyte = 1024 * 1024;

/** The configuration files by name: loopback, small store files, durable sends and quick check-backs. */
export function rocketMqFiles(folder: string, ports: RocketMqPorts): Record<string, string> {
  const namesrvAddr = `127.0.0.1:${ports.nameServer}`;
  return {
    'namesrv.properties': properties({ bindAddress: '127.0.0.1', listenPort: ports.nameServer }),
    'broker.properties': properties({
      namesrvAddr,
      brokerName: 'broker',
      bindAddress: '127.0.0.1',
      brokerIP1: '127.0.0.1',
      brokerIP2: '127.0.0.1',
      listenPort: ports.broker,
      haListenPort: ports.replication,
      storePathRootDir: join(folder, 'store'),
      flushDiskType: 'SYNC_FLUSH',
      mappedFileSizeCommitLog: 32 * mebibyte,
      mappedFileSizeConsumeQueue: 200_000,
      mappedFileSizeTimerLog: 4 * mebibyte,
      // Each flush reads the whole timer wheel, which every second would take half a core.
      timerFlushIntervalMs: 30_000,
      maxHashSlotNum: 10_000,
      maxIndexNum: 40_000,
      // On a busy machine the broker would shed load, and on a full disk refuse writes.
      brokerFastFailureEnable: false,
      diskSpaceWarningLevelRatio: 99,
      transactionTimeOut: 1000,
      transactionCheckInterval: 1000,
      transactionCheckMax: 1000,
    }),
    'proxy.json': JSON.stringify({
      namesrvAddr,
      proxyMode: 'LOCAL',
      localServeAddr: '127.0.0.1',
      // A service that stops waits for its last poll.
      grpcClientConsumerMinLongPollingTimeoutMillis: 100,
      // It would go on saying for 20 s that a new topic is missing.
      topicRouteServiceCacheRefreshSeconds: 1,
      grpcServerPort: ports.proxy,
    }),
    'logback.xml': `<configuration>
      <appender name="errors" class="org.apache.rocketmq.logging.ch.qos.logback.core.ConsoleAppender">
        <target>System.err</target>
        <encoder><pattern>%d %p %c %m%n</pattern></encoder>
      </appender>
      <root level="WARN"><appender-ref ref="errors"/></root>
    </configuration>`,
  };
}

function properties(settings: Record<string, string | number | boolean>): string {
  return Object.entries(settings)
    .map(([name, value]) => `${name}=${value}\n`)
    .join('');
}
