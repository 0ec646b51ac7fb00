//! The interfaces of standard contracts, typed. One that a single tool needs stays in its file.

alloy_sol_types::sol! {
    /// A fungible token, with the `permit` of ERC-2612 and OpenZeppelin's `increaseAllowance`.
    interface Erc20 {
        event Transfer(address indexed from, address indexed to, uint256 amount);
        event Approval(address indexed owner, address indexed spender, uint256 amount);

        function name() returns (string);
        function symbol() returns (string);
        function decimals() returns (uint8);
        function totalSupply() returns (uint256);
        function balanceOf(address account) returns (uint256);
        function allowance(address owner, address spender) returns (uint256);

        // Some tokens return nothing from these, so their effects are measured and not taken on trust.
        function transfer(address to, uint256 amount) returns (bool);
        function transferFrom(address from, address to, uint256 amount) returns (bool);
        function approve(address spender, uint256 amount) returns (bool);
        function increaseAllowance(address spender, uint256 amount) returns (bool);
        function permit(address owner, address spender, uint256 amount, uint256 deadline, uint8 v, bytes32 r, bytes32 s);
    }

    /// An NFT. Its `Transfer`, `Approval`, `approve` and `transferFrom` have the signatures of
    /// [`Erc20`], with an id in place of the amount.
    interface Erc721 {
        event ApprovalForAll(address indexed owner, address indexed operator, bool approved);

        function ownerOf(uint256 id) returns (address);
        function getApproved(uint256 id) returns (address);
        function isApprovedForAll(address owner, address operator) returns (bool);
        function setApprovalForAll(address operator, bool approved);
        function safeTransferFrom(address from, address to, uint256 id);
        function safeTransferFrom(address from, address to, uint256 id, bytes data);
    }

    /// Several tokens in one contract. Its operators are set as those of [`Erc721`] are.
    interface Erc1155 {
        event TransferSingle(address indexed operator, address indexed from, address indexed to, uint256 id, uint256 amount);
        event TransferBatch(address indexed operator, address indexed from, address indexed to, uint256[] ids, uint256[] amounts);

        function safeTransferFrom(address from, address to, uint256 id, uint256 amount, bytes data);
    }

    /// The coin as a token, such as WAVAX.
    interface WrappedCoin {
        event Deposit(address indexed account, uint256 amount);
        event Withdrawal(address indexed account, uint256 amount);

        function deposit();
        function withdraw(uint256 amount);
    }

    /// Uniswap's contract that keeps allowances with an expiry for any token.
    interface Permit2 {
        struct Pair { address token; address spender; }

        event Approval(address indexed owner, address indexed token, address indexed spender, uint160 amount, uint48 expiration);
        event Permit(address indexed owner, address indexed token, address indexed spender, uint160 amount, uint48 expiration, uint48 nonce);
        event Lockdown(address indexed owner, address token, address spender);

        function allowance(address owner, address token, address spender) returns (uint256 amount, uint64 expiration);
        function approve(address token, address spender, uint160 amount, uint48 expiration);
        function lockdown(Pair[] pairs);
    }

    /// A contract with one owner.
    interface Ownable {
        event OwnershipTransferred(address indexed previous, address indexed owner);
        event OwnershipTransferStarted(address indexed previous, address indexed owner);

        function owner() returns (address);
        function transferOwnership(address owner);
    }

    /// A contract with roles.
    interface AccessControl {
        event RoleGranted(bytes32 indexed role, address indexed account, address indexed sender);
        event RoleRevoked(bytes32 indexed role, address indexed account, address indexed sender);

        function getRoleMember(bytes32 role, uint256 index) returns (address);
        function grantRole(bytes32 role, address account);
        function revokeRole(bytes32 role, address account);
    }

    /// A proxy whose code can be replaced.
    interface Erc1967 {
        event AdminChanged(address previous, address admin);
        event Upgraded(address indexed code);
        event BeaconUpgraded(address indexed beacon);

        function upgradeTo(address code);
        function upgradeToAndCall(address code, bytes data);
    }

    /// A Safe. Its versions differ in which arguments of these events they index.
    interface Safe {
        event ExecutionSuccess(bytes32 hash, uint256 refund);
        event ExecutionFailure(bytes32 hash, uint256 refund);
        event ExecutionFromModuleSuccess(address indexed module);
        event ExecutionFromModuleFailure(address indexed module);
        event AddedOwner(address owner);
        event RemovedOwner(address owner);
        event EnabledModule(address module);
        event DisabledModule(address module);
        event ChangedGuard(address guard);
        event ChangedFallbackHandler(address handler);

        function VERSION() returns (string);
        function nonce() returns (uint256);
        function getOwners() returns (address[]);
        function getThreshold() returns (uint256);
        function getModulesPaginated(address start, uint256 size) returns (address[] modules, address next);

        function execTransaction(
            address to,
            uint256 value,
            bytes data,
            uint8 operation,
            uint256 safeTxGas,
            uint256 baseGas,
            uint256 gasPrice,
            address gasToken,
            address refundReceiver,
            bytes signatures
        );
        function addOwnerWithThreshold(address owner, uint256 threshold);
        function swapOwner(address previous, address old, address owner);
        function removeOwner(address previous, address owner, uint256 threshold);
        function changeThreshold(uint256 threshold);
        function enableModule(address module);
        function setGuard(address guard);
        function setFallbackHandler(address handler);
    }

    /// The library through which a Safe makes several calls in one transaction.
    interface MultiSend {
        function multiSend(bytes transactions);
    }

    /// A contract that makes several calls of itself, as Uniswap's routers do.
    interface Multicall {
        function multicall(bytes[] calls);
    }

    /// The same, with a time after which it reverts.
    interface TimedMulticall {
        function multicall(uint256 deadline, bytes[] calls);
    }
}
